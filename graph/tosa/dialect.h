// How a TOSA graph appears in a Graph.
//
// An operator is a node named as "tosa.CONV2D", with the format's inputs and attributes. Constants
// are tensors with a value, and have no node. A shape operand is an int64 tensor of one axis; int48
// is held as int64, and int4 as int8. No tensor has a scale.
#pragma once

#include <cstdint>
#include <string_view>

#include "graph/model.h"

namespace ethosu::tosa {

inline constexpr std::string_view kPrefix = "tosa.";

// An attribute of a node from a file: the shape that the file gives its output.
inline constexpr const char* kDeclaredShape = "declared_shape";

inline bool IsTosaOperator(const Node& node) { return node.op.starts_with(kPrefix); }

// As "CONV2D", for a TOSA operator.
inline std::string_view OperatorName(const Node& node) {
  return std::string_view(node.op).substr(kPrefix.size());
}

// The values of attributes.
enum AccumulatorType : int64_t { kInt32Sums = 5, kInt48Sums = 6, kFloat32Sums = 7 };
enum NanMode : int64_t { kPropagateNan = 1, kIgnoreNan = 2 };
enum ResizeMode : int64_t { kNearest = 1, kBilinear = 2 };
enum RoundingMode : int64_t { kSingleRound = 1, kInexactRound = 2, kDoubleRound = 3 };

}  // namespace ethosu::tosa
