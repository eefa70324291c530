#pragma once

#include "kernels/matmul.h"
#include "kernels/simd/dense_blocks.h"

namespace ethosu::simd {

using FloatMatMul = kernels::BatchMatMul<kernels::FloatConvolution>;
using IntegerMatMul = kernels::BatchMatMul<kernels::IntegerConvolution>;

// Refuses sizes for which packing would take far more memory than the matrices: a narrow one grows
// to a whole vector's width, and a wide one has many blocks.
Status CheckMatMul(int depth, int columns);

Result<Recipe> TuneFloatMatMul(const FloatMatMul& layer);
// For int8 on both sides and in the output, with one scale for all columns.
Result<Recipe> TuneByteMatMul(const IntegerMatMul& layer);

// A tile packs some columns of one right matrix, and runs some rows of the left one past them.
class MatMulTiles {
 public:
  struct Tile {
    int matrix;
    IndexRange blocks;
    IndexRange rows;
  };

  MatMulTiles() = default;
  MatMulTiles(const Target& target, const DenseBlocks& blocks, int matrices, int rows);

  int count() const { return matrices_ * block_tiles_.tiles() * row_tiles_.tiles(); }
  Tile operator[](int tile) const;
  // Enough for the weights of any tile.
  size_t packed_bytes() const { return packed_floats_ * sizeof(float) + DenseBlocks::kSlackBytes; }

 private:
  int matrices_ = 0;
  Tiling block_tiles_;
  Tiling row_tiles_;
  size_t packed_floats_ = 0;
};

// The parts of a FloatMatMul, for kernels that run one in pieces.
class MatMulParts {
 public:
  // Whole register tiles of every height fit so many rows.
  static constexpr int kRowsAtOnce = 24;

  Status Init(const Target& target, const FloatMatMul& layer);

  const DenseBlocks& blocks() const { return blocks_; }
  IndexRange all_blocks() const { return {0, blocks_.count()}; }
  int matrices() const { return ElementCount(stacks_.output); }
  int rows() const { return rows_; }
  int columns() const { return right_.columns; }

  // These find the part of a whole input that goes into the output's `matrix`.
  void PackRight(const std::byte* right, int matrix, IndexRange blocks, float* packed) const;
  const float* LeftRow(const std::byte* left, int matrix, int row) const;

 private:
  kernels::MatrixStacks stacks_;
  int rows_ = 0;
  int row_stride_ = 0;
  MatrixColumns right_{};
  DenseBlocks blocks_;
};

}  // namespace ethosu::simd
