#include "cli/values.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "client/failure.h"
#include "common/float16.h"
#include "common/tensor_type.h"

namespace ethosu::cli {
namespace {

// Calls `function` with a zero of the C++ type that holds an element, or its real part or bits.
template <class Function>
auto WithType(DataType type, Function function) {
  switch (type) {
    case DataType::kFloat32:
    case DataType::kComplex64:
      return function(0.0F);
    case DataType::kFloat64:
      return function(0.0);
    case DataType::kInt8:
      return function(int8_t{0});
    case DataType::kUint8:
    case DataType::kBool:
      return function(uint8_t{0});
    case DataType::kInt16:
      return function(int16_t{0});
    case DataType::kUint16:
    case DataType::kFloat16:
      return function(uint16_t{0});
    case DataType::kInt32:
      return function(int32_t{0});
    case DataType::kUint32:
      return function(uint32_t{0});
    default:
      return function(int64_t{0});
  }
}

template <class T>
T Narrow(double value) {
  if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    if (std::isnan(value)) Throw(InvalidArgument("an integer tensor cannot hold NaN"));
    if (value >= static_cast<double>(Limits::max())) return Limits::max();
    value = std::max(std::round(value), static_cast<double>(Limits::min()));
  }
  return static_cast<T>(value);
}

// Replaces each value by convert(value, scale, zero point), if the tensor is quantised.
template <class Convert>
void Requantize(const TensorInfo& tensor, const std::vector<int>& shape, std::span<double> values,
                Convert convert) {
  if (tensor.scales.empty() || IsFloat(tensor.type)) return;
  size_t stride = 1;
  for (size_t axis = tensor.quantized_axis + 1; axis < shape.size(); ++axis) stride *= shape[axis];
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t channel = i / stride % tensor.scales.size();
    values[i] = convert(values[i], tensor.scales[channel], tensor.zero_points.at(channel));
  }
}

}  // namespace

bool IsFloat(DataType type) {
  return type == DataType::kFloat16 || type == DataType::kFloat32 || type == DataType::kFloat64 ||
         type == DataType::kComplex64;
}

std::string TypeText(DataType type, const std::vector<int>& shape) {
  return std::string(name_of(type)) + ToString(shape);
}

std::vector<int> Squeeze(std::vector<int> shape) {
  std::erase(shape, 1);
  return shape;
}

double StoredValue(DataType type, std::span<const std::byte> bytes, size_t index) {
  return WithType(type, [&](auto value) -> double {
    std::memcpy(&value, &bytes[index * size_of(type)], sizeof value);
    if (type == DataType::kFloat16) return HalfToFloat(static_cast<uint16_t>(value));
    return static_cast<double>(value);
  });
}

Bytes Store(DataType type, std::span<const double> values) {
  if (type == DataType::kFloat16 || type == DataType::kComplex64) {
    Throw(Unsupported("an input of {0} must be given as {0}", name_of(type)));
  }
  return WithType(type, [&](auto element) {
    Bytes bytes(values.size() * sizeof element);
    for (size_t i = 0; i < values.size(); ++i) {
      element = Narrow<decltype(element)>(type == DataType::kBool ? values[i] != 0 : values[i]);
      std::memcpy(&bytes[i * sizeof element], &element, sizeof element);
    }
    return bytes;
  });
}

std::vector<double> RealValues(const TensorInfo& tensor, const std::vector<int>& shape,
                               std::span<const std::byte> bytes, size_t count) {
  std::vector<double> values(std::min(count, bytes.size() / size_of(tensor.type)));
  for (size_t i = 0; i < values.size(); ++i) values[i] = StoredValue(tensor.type, bytes, i);
  Requantize(tensor, shape, values,
             [](double stored, double scale, int zero) { return (stored - zero) * scale; });
  return values;
}

Bytes Encode(const TensorInfo& tensor, std::vector<double> values) {
  Requantize(tensor, tensor.shape, values,
             [](double real, double scale, int zero) { return std::round(real / scale) + zero; });
  return Store(tensor.type, values);
}

Bytes RandomValues(const TensorInfo& tensor, std::mt19937& random) {
  Bytes bytes(tensor.byte_size);
  if (tensor.type == DataType::kFloat32 || tensor.type == DataType::kFloat64) {
    std::vector<double> values(bytes.size() / size_of(tensor.type));
    for (double& value : values) value = std::uniform_real_distribution(-1.0, 1.0)(random);
    return Store(tensor.type, values);
  }
  if (size_of(tensor.type) <= 2 && !IsFloat(tensor.type)) {
    const unsigned mask = tensor.type == DataType::kBool ? 1 : 0xff;
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(random() & mask);
  }
  return bytes;
}

}  // namespace ethosu::cli
