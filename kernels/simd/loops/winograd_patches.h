#pragma once

namespace ethosu::simd {

// Consecutive patches of an image. They count row by row.
struct WinogradPatches {
  int first;
  int count;
  int per_row;
  // Of the image that is read or written.
  int height;
  int width;
  int channels;
  // In elements, within the transformed values: a patch has its points, and each point its
  // channels.
  int patch_stride;
  int point_stride;
};

// Calls `visit(index, y, x)` with each patch's first output.
template <int kSide, class Visit>
[[gnu::always_inline]] inline void ForEachPatch(const WinogradPatches& patches,
                                                const Visit& visit) {
  int y = patches.first / patches.per_row;
  int x = patches.first % patches.per_row;
  for (int index = 0; index < patches.count; ++index) {
    visit(index, kSide * y, kSide * x);
    if (++x == patches.per_row) x = 0, ++y;
  }
}

}  // namespace ethosu::simd
