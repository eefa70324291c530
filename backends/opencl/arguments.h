// What kernels are told when they are launched. Sizes, scales and addresses all come this way, and
// none is written into a kernel's source, so that many layers share one program.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "common/tensor_type.h"
#include "kernels/geometry.h"
#include "kernels/multiplier.h"

namespace ethosu::opencl {

// An offset in an instance's arena or, with its bits inverted, in its workload's constants.
using Address = int32_t;

// Each of these structs has a twin in kernels/, named `kType`.

// Divides numbers below 2^31 with a multiplication and a shift.
struct Divisor {
  static constexpr std::string_view kType = "Divisor";
  explicit Divisor(int positive);

  int32_t value;
  uint32_t magic;
  int32_t shift;
};

// A stored byte stands for (byte ^ flip) − zero.
struct Bytes {
  static constexpr std::string_view kType = "Bytes";
  Bytes(DType dtype, int32_t zero_point)
      : flip(dtype == DType::kInt8 ? 128 : 0), zero(zero_point + flip) {}

  int32_t flip;
  int32_t zero;
};

// A table of Loops among the constants, innermost first.
struct Loops {
  static constexpr std::string_view kType = "Loops";
  static constexpr int kDense = -1;  // As the count: step by one element each time round.

  Address address = ~0;
  int32_t count = kDense;
};

// An input of a sum: scale × unit × its value.
struct Term {
  static constexpr std::string_view kType = "Term";

  Bytes bytes;
  int32_t unit;
  kernels::Multiplier scale;
};

template <class T>
inline constexpr std::string_view kTypeName = T::kType;
template <>
inline constexpr std::string_view kTypeName<int32_t> = "int";
template <>
inline constexpr std::string_view kTypeName<float> = "float";
template <>
inline constexpr std::string_view kTypeName<kernels::Multiplier> = "Scale";
template <>
inline constexpr std::string_view kTypeName<kernels::OutputRange> = "Range";
template <>
inline constexpr std::string_view kTypeName<kernels::FloatRange> = "Limits";
template <>
inline constexpr std::string_view kTypeName<kernels::WindowAxis> = "Axis";

// The members of one struct, and their values.
class Arguments {
 public:
  template <class T>
  Arguments& Add(std::string_view name, const T& value) {
    static_assert(std::is_trivially_copyable_v<T> && alignof(T) == 4);
    return Add(kTypeName<T>, std::string(name), &value, sizeof value);
  }
  void AddAll(const Arguments& others, std::string_view prefix);

  // Declares the struct, as `Arguments`.
  std::string Declaration() const;
  const std::vector<std::byte>& bytes() const { return bytes_; }

 private:
  struct Member {
    std::string_view type;
    std::string name;
  };

  Arguments& Add(std::string_view type, std::string name, const void* value, size_t size);

  std::vector<Member> members_;
  std::vector<std::byte> bytes_;
};

}  // namespace ethosu::opencl
