// Matrix products whose inputs are dense rows, for kernels that lay out their own weights. A step
// is one float, or as many bytes of another type.
#pragma once

#include <vector>

#include "kernels/simd/kernel.h"
#include "kernels/simd/loops/float_convolution.h"

namespace ethosu::simd {

class DenseBlocks {
 public:
  // So much must be readable after the packed weights.
  static constexpr size_t kSlackBytes = size_t{kMaxBlockVectors} * kMaxVectorBytes;

  // Strides are in floats: between the elements of an input row, and between up to `rows` rows.
  Status Init(const Target& target, int depth, int columns, int depth_stride, int rows,
              int row_stride);

  int count() const { return static_cast<int>(blocks_.size()); }
  // The size of those blocks' packed weights.
  size_t floats(IndexRange blocks) const { return WeightsAt(blocks.end) - WeightsAt(blocks.begin); }

  // Packs `blocks` of `matrix` to `weights`, the first block first.
  void Pack(const MatrixColumns& matrix, IndexRange blocks, float* weights) const;

  // `output` is the first row's column 0.
  void Multiply(IndexRange blocks, const float* weights, const float* input, int rows,
                float* output, ptrdiff_t output_stride) const;

  // For other types: calls `visit(product)` for each block. The stride is in bytes.
  template <class Visit>
  void ForEachProduct(IndexRange blocks, const void* weights, const void* input, int rows,
                      void* output, ptrdiff_t output_stride, const Visit& visit) const {
    for (int index = blocks.begin; index < blocks.end; ++index) {
      WeightBlock block = blocks_[index];
      block.weights =
          static_cast<const std::byte*>(weights) + floats({blocks.begin, index}) * kStepBytes;
      visit(MatrixProduct{.blocks = &block,
                          .block_count = 1,
                          .input = static_cast<const std::byte*>(input),
                          .window_offsets = row_offsets_.As<int32_t>(),
                          .pixels = rows,
                          .output = static_cast<std::byte*>(output),
                          .output_stride = output_stride});
    }
  }
  const WeightBlock& operator[](int block) const { return blocks_[block]; }

 private:
  size_t WeightsAt(int block) const {
    return static_cast<size_t>(block < count() ? blocks_[block].first_channel : padded_columns_) *
           depth_;
  }

  Isa isa_{};
  int depth_ = 0;
  int padded_columns_ = 0;
  std::vector<WeightBlock> blocks_;  // Without their weights.
  HostMemory zeros_;
  HostMemory step_offsets_;
  HostMemory row_offsets_;
};

}  // namespace ethosu::simd
