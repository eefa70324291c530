#include "kernels/simd/dense_blocks.h"

#include "common/integer_math.h"
#include "kernels/simd/matrix_layout.h"

namespace ethosu::simd {
namespace {

// A 0 follows them.
Result<HostMemory> Offsets(const Target& target, int count, int stride) {
  ETHOSU_ASSIGN(HostMemory offsets, target.Allocate((count + 1) * sizeof(int32_t)));
  for (int i = 0; i < count; ++i) offsets.As<int32_t>()[i] = i * stride * sizeof(float);
  return offsets;
}

}  // namespace

Status DenseBlocks::Init(const Target& target, int depth, int columns, int depth_stride, int rows,
                         int row_stride) {
  isa_ = target.isa;
  depth_ = depth;
  padded_columns_ = RoundUp(columns, TraitsOf(isa_).lanes());
  ETHOSU_ASSIGN(zeros_, target.Allocate(size_t{kMaxBlockVectors} * kMaxVectorBytes));
  ETHOSU_ASSIGN(step_offsets_, Offsets(target, depth, depth_stride));
  ETHOSU_ASSIGN(row_offsets_, Offsets(target, rows, row_stride));
  const MatrixLayout layout({{rows, 1, 1, depth}, {rows, 1, 1, columns}}, sizeof(float), 1);
  for (const MatrixLayout::Channels channels : layout.Blocks(isa_)) {
    blocks_.push_back({.channel_data = zeros_.data(),
                       .step_offsets = step_offsets_.As<int32_t>(),
                       .steps = depth,
                       .first_channel = channels.first,
                       .channels = channels.count});
  }
  return {};
}

void DenseBlocks::Pack(const MatrixColumns& matrix, IndexRange blocks, float* weights) const {
  const auto pack = ETHOSU_LOOP_FOR(isa_, PackColumns);
  for (int block = blocks.begin; block < blocks.end; ++block) {
    MatrixColumns part = matrix;
    part.first += ptrdiff_t{blocks_[block].first_channel} * matrix.column_stride;
    part.columns = blocks_[block].channels;
    pack(part, weights + floats({blocks.begin, block}));
  }
}

void DenseBlocks::Multiply(IndexRange blocks, const float* weights, const float* input, int rows,
                           float* output, ptrdiff_t output_stride) const {
  const auto multiply = ETHOSU_LOOP_FOR(isa_, MultiplyFloats);
  constexpr kernels::FloatRange kAny;
  ForEachProduct(blocks, weights, input, rows, output, output_stride * kStepBytes,
                 [&](const MatrixProduct& product) {
                   multiply(product, {kAny.min, kAny.max});
                 });
}

}  // namespace ethosu::simd
