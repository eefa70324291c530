#pragma once

#include <memory>

#include "backends/backend.h"

namespace ethosu {

// Lowers each subgraph to TOSA, and runs those operators one by one with their plain
// implementations. So it computes just what `ethosu-cli export --tosa` writes.
std::unique_ptr<Backend> CreateTosaBackend();

}  // namespace ethosu
