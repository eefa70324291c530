// Runs tuned kernels on every instruction set, in memory that faults on a stray access, and
// compares them with the plain kernels. Those are checked against LiteRT by the conformance suite.
#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "common/tensor_type.h"
#include "kernels/geometry.h"
#include "kernels/multiplier.h"
#include "kernels/simd/kernel.h"

namespace ethosu::testing {

using ByteVector = std::vector<uint8_t>;

// Seeded choices of layer parameters.
class Draw {
 public:
  explicit Draw(int seed) : random_(seed) {}

  int Between(int min, int max) { return std::uniform_int_distribution(min, max)(random_); }
  double Real(double min, double max) { return std::uniform_real_distribution(min, max)(random_); }
  bool OneIn(int n) { return Between(1, n) == 1; }
  template <class T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Between(0, static_cast<int>(choices.size()) - 1)];
  }

  ByteVector Bytes(size_t count);
  DType ByteType() { return OneOf({DType::kInt8, DType::kUint8}); }
  int ValueOf(DType byte_type) { return Between(0, 255) - (byte_type == DType::kInt8 ? 128 : 0); }
  // A ReLU over the whole type, the whole type around any zero point, or any clamp.
  kernels::OutputRange RangeOf(DType byte_type);
  // Around the widths of vectors and tiles.
  int Channels();
  kernels::Extent Image();
  // Sets the output's size, with a window that always touches the input.
  kernels::WindowAxis Axis(int input, int& output, bool dilated);

 private:
  std::mt19937 random_;
};

// The output on each instruction set in turn, for one thread and for three, last tile first.
std::vector<ByteVector> RunEverywhere(const simd::Recipe& recipe,
                                      std::span<const ByteVector> inputs, size_t output_bytes);

// Fails the test unless they all equal `expected`.
void CheckEverywhere(const simd::Recipe& recipe, std::span<const ByteVector> inputs,
                     const ByteVector& expected);

}  // namespace ethosu::testing
