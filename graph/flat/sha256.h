#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace ethosu {

// In lower-case hexadecimal.
std::string Sha256(std::span<const std::byte> bytes);

}  // namespace ethosu
