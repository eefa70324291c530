// The operators that the runtime implements itself, since they steer a run or keep its state.
#pragma once

#include <array>
#include <string_view>

#include "backends/backend_source.h"

namespace ethosu {

// Sorted. Each takes every type.
inline constexpr std::array<std::string_view, 9> kRuntimeOperators = {
    "ASSIGN_VARIABLE", "CALL_ONCE",           "DENSIFY",    "IF",   "READ_VARIABLE",
    "STABLEHLO_CASE",  "STABLEHLO_COMPOSITE", "VAR_HANDLE", "WHILE"};

}  // namespace ethosu
