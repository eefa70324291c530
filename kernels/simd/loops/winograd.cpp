#include "kernels/simd/loops/float_epilogue.h"

namespace ethosu::simd {
namespace {

ETHOSU_INLINE void TransformFour(F32& a, F32& b, F32& c, F32& d) {
  const F32 sum = b + c;
  a -= c;
  d = b - d;
  c -= b;
  b = sum;
}

// `pixel(row, column)` is the address of one of the patch's inputs.
template <class Pixel>
ETHOSU_INLINE void TransformPatch(const WinogradPatches& patches, const Pixel& pixel,
                                  float* points) {
  for (int channel = 0; channel < patches.channels; channel += kLanes) {
    F32 v[4][4];
    ETHOSU_UNROLL
    for (int row = 0; row < 4; ++row) {
      ETHOSU_UNROLL
      for (int column = 0; column < 4; ++column) {
        v[row][column] = Load<F32>(pixel(row, column) + channel);
      }
      TransformFour(v[row][0], v[row][1], v[row][2], v[row][3]);
    }
    ETHOSU_UNROLL
    for (int column = 0; column < 4; ++column) {
      TransformFour(v[0][column], v[1][column], v[2][column], v[3][column]);
      ETHOSU_UNROLL
      for (int row = 0; row < 4; ++row) {
        Store(points + ptrdiff_t{row * 4 + column} * patches.point_stride + channel,
              v[row][column]);
      }
    }
  }
}

}  // namespace

template <>
void TransformWinogradInput<kIsa>(const WinogradPatches& shared_patches, int pad_y, int pad_x,
                                  const float* image, const float* zeros, float* points) {
  const WinogradPatches patches = shared_patches;
  const ptrdiff_t pitch = ptrdiff_t{patches.width} * patches.channels;
  ForEachPatch<2>(patches, [&](int index, int y, int x) ETHOSU_INLINE_LAMBDA {
    const int top = y - pad_y;
    const int left = x - pad_x;
    float* to = points + ptrdiff_t{index} * patches.patch_stride;
    const auto at = [&](int row, int column) ETHOSU_INLINE_LAMBDA {
      return image + (top + row) * pitch + ptrdiff_t{left + column} * patches.channels;
    };
    if (top >= 0 && left >= 0 && top + 4 <= patches.height && left + 4 <= patches.width) {
      return TransformPatch(patches, at, to);
    }
    const auto padded = [&](int row, int column) ETHOSU_INLINE_LAMBDA {
      const bool inside = top + row >= 0 && top + row < patches.height && left + column >= 0 &&
                          left + column < patches.width;
      return inside ? at(row, column) : zeros;
    };
    TransformPatch(patches, padded, to);
  });
}

template <>
void TransformWinogradOutput<kIsa>(const WinogradPatches& shared_patches, const float* points,
                                   const float* bias, const FloatEpilogue& epilogue, float* image) {
  const WinogradPatches patches = shared_patches;
  for (int channel = 0; channel < patches.channels; channel += kLanes) {
    const FloatFinisher finish(epilogue, channel);
    const auto biases = Load<F32>(bias + channel);
    ForEachPatch<2>(patches, [&](int index, int y, int x) ETHOSU_INLINE_LAMBDA {
      const float* from = points + ptrdiff_t{index} * patches.patch_stride + channel;
      const auto point = [&](int row, int column) ETHOSU_INLINE_LAMBDA {
        return Load<F32>(from + ptrdiff_t{row * 4 + column} * patches.point_stride);
      };
      F32 rows[2][4];
      ETHOSU_UNROLL
      for (int column = 0; column < 4; ++column) {
        rows[0][column] = point(0, column) + point(1, column) + point(2, column);
        rows[1][column] = point(1, column) - point(2, column) - point(3, column);
      }
      ETHOSU_UNROLL
      for (int row = 0; row < 2; ++row) {
        if (y + row == patches.height) break;
        const auto write = [&](int column, F32 sum) ETHOSU_INLINE_LAMBDA {
          const ptrdiff_t pixel = ptrdiff_t{y + row} * patches.width + x + column;
          StoreLanes(image + pixel * patches.channels + channel, finish(sum, pixel),
                     patches.channels - channel);
        };
        const F32 shared = rows[row][1] + biases;
        write(0, rows[row][0] + rows[row][2] + shared);
        if (x + 1 < patches.width) write(1, shared - rows[row][2] - rows[row][3]);
      }
    });
  }
}

}  // namespace ethosu::simd
