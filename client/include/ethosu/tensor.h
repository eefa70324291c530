// Tensors are dense, row-major and little-endian.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ethosu {
inline namespace client {

enum class DataType {
  kFloat32,
  kFloat16,
  kFloat64,
  kInt8,
  kUint8,
  kInt16,
  kUint16,
  kInt32,
  kUint32,
  kInt64,
  kBool,
  kComplex64,
};

// As NumPy spells it, such as "int8".
std::string_view name_of(DataType type);
size_t size_of(DataType type);

// An input or output of a network.
struct TensorInfo {
  std::string name;
  DataType type = DataType::kFloat32;
  // Outermost axis first. An output has -1 where only a run can tell.
  std::vector<int> shape;
  // The shape with -1 where LoadOptions::input_shapes can choose the size. Empty if it is fixed.
  std::vector<int> open_shape;
  // 0 where only a run can tell.
  size_t byte_size = 0;
  // real value = scale × (stored value − zero point). The lists are empty if the tensor is not
  // quantised, and otherwise have one entry for all of it or one for each index of the axis.
  std::vector<float> scales;
  std::vector<int32_t> zero_points;
  int quantized_axis = 0;

  bool operator==(const TensorInfo&) const = default;
};

// An output of one inference.
struct OutputTensor {
  std::vector<int> shape;
  size_t byte_size = 0;
  // Valid as long as the Inference. Empty if the output was written to a Buffer.
  std::span<const std::byte> bytes;

  template <class T>
  std::span<const T> as() const {
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }
};

}  // namespace client
}  // namespace ethosu
