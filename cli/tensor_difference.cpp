#include "cli/tensor_difference.h"

#include <algorithm>
#include <cmath>

#include "cli/values.h"
#include "client/failure.h"

namespace ethosu::cli {

std::optional<TensorDifference> Differ(const TensorInfo& tensor, const OutputTensor& output,
                                       const TensorInfo& expected_tensor,
                                       const OutputTensor& expected, double tolerance) {
  if (tensor.type != expected_tensor.type) {
    Throw(InvalidArgument("'{}' is {} in the model and {} in its source", tensor.name,
                          name_of(tensor.type), name_of(expected_tensor.type)));
  }
  if (std::ranges::equal(output.bytes, expected.bytes)) return std::nullopt;
  const DataType type = tensor.type == DataType::kComplex64 ? DataType::kFloat32 : tensor.type;
  TensorDifference difference{output.bytes.size() / size_of(type),
                              expected.bytes.size() / size_of(type)};
  double squared_error = 0;
  double squared_norm = 0;
  for (size_t i = 0; i < std::min(difference.values, difference.expected_values); ++i) {
    const double value = StoredValue(type, output.bytes, i);
    const double wanted = StoredValue(type, expected.bytes, i);
    if (std::isfinite(wanted)) squared_norm += wanted * wanted;
    if (value == wanted || (std::isnan(value) && std::isnan(wanted))) continue;
    if (difference.differing++ == 0) {
      difference.index = i;
      difference.value = value;
      difference.expected = wanted;
    }
    const double error = std::isnan(value - wanted) ? HUGE_VAL : std::abs(value - wanted);
    difference.largest = std::max(difference.largest, error);
    squared_error += error * error;
  }
  const bool near = IsFloat(type) && difference.values == difference.expected_values &&
                    squared_error <= tolerance * tolerance * squared_norm;
  return near ? std::nullopt : std::optional(difference);
}

}  // namespace ethosu::cli
