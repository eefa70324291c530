#pragma once

#include <cstddef>
#include <span>

namespace ethosu {

// The label file that a model's metadata tools have packed into it: a part of `file`, of up to
// 1 MiB, in no particular encoding. Empty if there is none.
std::span<const std::byte> PackedLabels(std::span<const std::byte> file);

}  // namespace ethosu
