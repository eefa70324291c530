#include "kernels/simd/matmul.h"

#include <functional>

#include "common/integer_math.h"
#include "kernels/simd/range_kernel.h"

namespace ethosu::simd {
namespace {

constexpr int kRowsAtOnce = MatMulParts::kRowsAtOnce;

class FloatMatMulKernel : public Kernel {
 public:
  Status Init(const Target& target, const FloatMatMul& layer) {
    ETHOSU_TRY(parts_.Init(target, layer));
    tiles_ = MatMulTiles(target, parts_.blocks(), parts_.matrices(), layer.rows());
    return {};
  }

  int tiles() const override { return tiles_.count(); }
  size_t scratch_bytes() const override { return tiles_.packed_bytes(); }

  void Run(const KernelMemory& memory, int tile) const override {
    const auto [matrix, blocks, rows] = tiles_[tile];
    auto* packed = reinterpret_cast<float*>(memory.scratch);
    parts_.PackRight(memory.inputs[1], matrix, blocks, packed);
    for (int row = rows.begin; row < rows.end; row += kRowsAtOnce) {
      parts_.blocks().Multiply(
          blocks, packed, parts_.LeftRow(memory.inputs[0], matrix, row),
          std::min(kRowsAtOnce, rows.end - row),
          OutputAt<float>(memory, (matrix * parts_.rows() + row) * parts_.columns()),
          parts_.columns());
    }
  }

 private:
  MatMulParts parts_;
  MatMulTiles tiles_;
};

}  // namespace

Status CheckMatMul(int depth, int columns) {
  constexpr int kDeepest = 1 << 16;
  constexpr int kWidest = 1 << 20;
  if (depth < 1 || depth > kDeepest || columns > kWidest) {
    return Unsupported("the rows are empty or too long");
  }
  return {};
}

Result<Recipe> TuneFloatMatMul(const FloatMatMul& layer) {
  ETHOSU_TRY(CheckMatMul(layer.depth(), layer.columns()));
  return RecipeFor<FloatMatMulKernel>(2, std::cref(layer));
}

MatMulTiles::MatMulTiles(const Target& target, const DenseBlocks& blocks, int matrices, int rows)
    : matrices_(matrices) {
  const auto floats = static_cast<int64_t>(blocks.floats({0, blocks.count()}));
  const int64_t cost = floats / TraitsOf(target.isa).lanes() * rows * matrices;
  const int wanted = DivideUp(Tiling::Wanted(cost, target.threads), matrices);
  // Each cut between rows packs the columns again, so a few rows are cut last.
  constexpr int64_t kMostPackedFloats = 32 << 10;
  const auto for_cache = static_cast<int>(DivideUp(floats, kMostPackedFloats));
  block_tiles_ = Tiling::Into(rows < 4 * kRowsAtOnce ? std::max(for_cache, wanted) : for_cache,
                              blocks.count());
  row_tiles_ = Tiling::Into(DivideUp(wanted, block_tiles_.tiles()), rows, kRowsAtOnce);
  for (int tile = 0; tile < block_tiles_.tiles(); ++tile) {
    packed_floats_ = std::max(packed_floats_, blocks.floats(block_tiles_[tile]));
  }
}

MatMulTiles::Tile MatMulTiles::operator[](int tile) const {
  const int panel = tile / row_tiles_.tiles();
  return {panel / block_tiles_.tiles(), block_tiles_[panel % block_tiles_.tiles()],
          row_tiles_[tile % row_tiles_.tiles()]};
}

Status MatMulParts::Init(const Target& target, const FloatMatMul& layer) {
  stacks_ = layer.stacks;
  rows_ = layer.rows();
  row_stride_ = layer.left_transposed ? 1 : layer.depth();
  const kernels::Weights& right = layer.product.weights;
  right_ = {nullptr, layer.columns(), layer.depth(), right.output_stride, right.input_stride};
  return blocks_.Init(target, layer.depth(), layer.columns(), layer.left_transposed ? rows_ : 1,
                      std::min(rows_, kRowsAtOnce), row_stride_);
}

void MatMulParts::PackRight(const std::byte* right, int matrix, IndexRange blocks,
                            float* packed) const {
  MatrixColumns columns = right_;
  columns.first = reinterpret_cast<const float*>(right) +
                  stacks_.Source(stacks_.right, matrix) * right_.depth * right_.columns;
  blocks_.Pack(columns, blocks, packed);
}

const float* MatMulParts::LeftRow(const std::byte* left, int matrix, int row) const {
  return reinterpret_cast<const float*>(left) +
         stacks_.Source(stacks_.left, matrix) * rows_ * right_.depth + row * row_stride_;
}

}  // namespace ethosu::simd
