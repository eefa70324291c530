#include "kernels/simd/winograd.h"

#include <array>
#include <functional>

#include "common/integer_math.h"
#include "kernels/simd/dense_blocks.h"
#include "kernels/simd/range_kernel.h"
#include "kernels/simd/winograd_layout.h"

namespace ethosu::simd {
namespace {

constexpr int kTaps = 3;
constexpr int kSide = 2;

// Whole register tiles of every height fit so many patches.
constexpr int kPatchesAtOnce = 24;

// Adds one output channel's weights at one of the 4×4 points to `sums`, which has one for each
// input.
void TransformWeights(const kernels::Weights& weights, int output, int point,
                      std::span<float> sums) {
  constexpr std::array<std::array<float, kTaps>, 4> kFactors = {
      {{1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}}};
  for (int tap = 0; tap < kTaps * kTaps; ++tap) {
    const float factor = kFactors[point / 4][tap / kTaps] * kFactors[point % 4][tap % kTaps];
    if (factor == 0) continue;
    const float* from = &weights.data.As<float>()[weights.IndexOf(output, tap, 0)];
    for (size_t i = 0; i < sums.size(); ++i) sums[i] += factor * from[i * weights.input_stride];
  }
}

class WinogradKernel : public Kernel {
 public:
  Status Init(const Target& target, const kernels::FloatConvolution& layer, FloatEnding ending) {
    isa_ = target.isa;
    shape_ = layer.shape;
    ending_ = ending;
    input_ = Layout(shape_.input);
    output_ = Layout(shape_.output);
    ETHOSU_TRY(blocks_.Init(target, shape_.input.channels, shape_.output.channels, 1,
                            kPatchesAtOnce, input_.patch_stride));
    ETHOSU_ASSIGN(zeros_, target.Allocate(shape_.input.channels * sizeof(float)));
    ETHOSU_ASSIGN(bias_, target.Allocate(layer.bias.size() * sizeof(float)));
    std::ranges::copy(layer.bias, bias_.As<float>());
    ETHOSU_TRY(PackWeights(target, layer.weights));
    const int patches = shape_.output.batch * PatchesPerImage(shape_.output, kSide);
    const auto cost =
        static_cast<int64_t>(point_floats() * kWinogradPoints / TraitsOf(isa_).lanes());
    patches_ = Tiling(patches, cost * patches, target.threads, kPatchesAtOnce / 3);
    return {};
  }

  int tiles() const override { return patches_.tiles(); }

  size_t scratch_bytes() const override {
    return sizeof(float) * kPatchesAtOnce * (input_.patch_stride + output_.patch_stride);
  }

  void Run(const KernelMemory& memory, int tile) const override {
    ForEachRunOfPatches(
        patches_[tile], PatchesPerImage(shape_.output, kSide), kPatchesAtOnce,
        [&](int image, int first, int count) { RunPatches(memory, image, first, count); });
  }

 private:
  // The odd vector between patches keeps them out of each other's cache sets.
  WinogradPatches Layout(const kernels::Extent& image) const {
    const int lanes = TraitsOf(isa_).lanes();
    const int point_stride = RoundUp(image.channels, lanes);
    return {.per_row = DivideUp(shape_.output.width, kSide),
            .height = image.height,
            .width = image.width,
            .channels = image.channels,
            .patch_stride = point_stride * kWinogradPoints + lanes,
            .point_stride = point_stride};
  }

  size_t point_floats() const { return blocks_.floats({0, blocks_.count()}); }

  Status PackWeights(const Target& target, const kernels::Weights& weights) {
    const int inputs = shape_.input.channels;
    const int outputs = shape_.output.channels;
    ETHOSU_ASSIGN(weights_, target.Allocate(point_floats() * kWinogradPoints * sizeof(float) +
                                            DenseBlocks::kSlackBytes));
    ETHOSU_ASSIGN(const HostMemory matrix, target.Allocate(sizeof(float) * inputs * outputs));
    for (int point = 0; point < kWinogradPoints; ++point) {
      std::fill_n(matrix.As<float>(), inputs * outputs, 0);
      for (int output = 0; output < outputs; ++output) {
        TransformWeights(weights, output, point,
                         std::span(matrix.As<float>() + output * inputs, inputs));
      }
      blocks_.Pack({matrix.As<float>(), outputs, inputs, inputs, 1}, {0, blocks_.count()},
                   weights_.As<float>() + point * point_floats());
    }
    return {};
  }

  void RunPatches(const KernelMemory& memory, ptrdiff_t image, int first, int count) const {
    WinogradPatches input = input_;
    WinogradPatches output = output_;
    input.first = output.first = first;
    input.count = output.count = count;
    auto* inputs = reinterpret_cast<float*>(memory.scratch);
    float* outputs = inputs + kPatchesAtOnce * input.patch_stride;

    const auto transform_input = ETHOSU_LOOP_FOR(isa_, TransformWinogradInput);
    transform_input(input, shape_.window.y.pad, shape_.window.x.pad,
                    InputAt<float>(memory, image * input.height * input.width * input.channels),
                    zeros_.As<float>(), inputs);
    for (int point = 0; point < kWinogradPoints; ++point) {
      blocks_.Multiply({0, blocks_.count()}, weights_.As<float>() + point * point_floats(),
                       inputs + point * input.point_stride, count,
                       outputs + point * output.point_stride, output.patch_stride);
    }
    const ptrdiff_t first_pixel = image * output.height * output.width;
    const auto transform_output = ETHOSU_LOOP_FOR(isa_, TransformWinogradOutput);
    transform_output(output, outputs, bias_.As<float>(), ending_.At(memory.inputs, first_pixel),
                     OutputAt<float>(memory, first_pixel * output.channels));
  }

  Isa isa_{};
  kernels::ConvolutionShape shape_;
  FloatEnding ending_;
  WinogradPatches input_{};
  WinogradPatches output_{};
  DenseBlocks blocks_;
  HostMemory zeros_;
  HostMemory bias_;
  HostMemory weights_;  // Point by point.
  Tiling patches_;      // Over all images.
};

}  // namespace

bool SuitsWinograd(const kernels::ConvolutionShape& shape) {
  constexpr int kFewestChannels = 16;
  constexpr int kMostChannels = 1024;
  constexpr int kSmallestSide = 5;
  return HasWinogradWindow(shape) &&
         std::min(shape.input.channels, shape.output.channels) >= kFewestChannels &&
         std::max(shape.input.channels, shape.output.channels) <= kMostChannels &&
         std::min(shape.output.height, shape.output.width) >= kSmallestSide;
}

Recipe WinogradRecipe(const kernels::FloatConvolution& layer, FloatEnding ending) {
  return RecipeFor<WinogradKernel>(ending.inputs(), std::cref(layer), ending);
}

}  // namespace ethosu::simd
