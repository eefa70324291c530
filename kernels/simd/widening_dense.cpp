#include "kernels/simd/widening_dense.h"

#include <functional>

#include "common/integer_math.h"
#include "kernels/simd/byte_filter.h"
#include "kernels/simd/loops/convolution.h"
#include "kernels/simd/loops/widening_dense.h"

namespace ethosu::simd {
namespace {

using kernels::IntegerConvolution;

// Nothing unless 32-bit lanes can scale all of the channel's sums exactly.
std::optional<IntegerScale<int32_t>> ExactScale(const IntegerConvolution& layer, int channel,
                                                const ChannelScale& sums) {
  return ToIntegerScale(layer.multipliers[channel], layer.rounding,
                        std::max(-sums.min_sum, sums.max_sum));
}

class WideningDenseKernel : public Kernel {
 public:
  Status Init(const Target& target, const IntegerConvolution& layer) {
    const IsaTraits traits = TraitsOf(target.isa);
    const kernels::Extent& output = layer.shape.output;
    const int inputs = layer.shape.input.channels;
    loop_ = {.inputs = inputs,
             .outputs = output.channels,
             .steps = DivideUp(inputs, kStepBytes),
             .flip = NativeFlip(layer.input_type, target.isa) * 0x01010101U,
             .range = layer.range};
    const int64_t vectors =
        int64_t{RoundUp(DivideUp(output.channels, traits.lanes()), WideningDense::kVectors)} *
        (kScaleVectors + loop_.steps);
    ETHOSU_ASSIGN(packed_, target.Allocate(vectors * traits.vector_bytes));
    loop_.packed = packed_.data();
    for (int channel = 0; channel < output.channels; ++channel) Pack(layer, channel, target.isa);
    const int rows = output.batch * output.height * output.width;
    rows_ = Tiling(rows, 2 * vectors * rows, target.threads);
    multiply_ = ETHOSU_LOOP_FOR(target.isa, MultiplyToWords);
    return {};
  }

  int tiles() const override { return rows_.tiles(); }
  void Run(const KernelMemory& memory, int tile) const override {
    multiply_(loop_, memory.inputs[0], memory.outputs[0], rows_[tile].begin, rows_[tile].end);
  }

 private:
  void Pack(const IntegerConvolution& layer, int channel, Isa isa) {
    const IsaTraits traits = TraitsOf(isa);
    std::vector<int16_t> filter;
    ReadFilter(layer.shape, layer.weights, channel, filter);
    const ChannelScale sums = ScaleOf(layer, channel, filter, NativeByteType(isa));
    const auto scale = *ExactScale(layer, channel, sums);
    const ptrdiff_t vector = ptrdiff_t{channel / traits.lanes()} * (kScaleVectors + loop_.steps);
    std::byte* lane =
        packed_.data() + vector * traits.vector_bytes + channel % traits.lanes() * kStepBytes;
    for (const int32_t field : {sums.start, scale.value, scale.right, scale.left, scale.term}) {
      *reinterpret_cast<int32_t*>(lane) = field;
      lane += traits.vector_bytes;
    }
    for (size_t i = 0; i < filter.size(); ++i) {
      lane[i / kStepBytes * traits.vector_bytes + i % kStepBytes] =
          static_cast<std::byte>(filter[i]);
    }
  }

  decltype(&MultiplyToWords<Isa::kNeon>) multiply_ = nullptr;
  WideningDense loop_{};
  Tiling rows_;
  HostMemory packed_;
};

}  // namespace

Result<Recipe> TuneWideningDense(const IntegerConvolution& layer) {
  const auto& [input, output, window, groups] = layer.shape;
  if (!IsByte(layer.input_type) || layer.output_type != DType::kInt16 || groups != 1 ||
      window != kernels::Window{} || input.height != output.height || input.width != output.width) {
    return Unsupported("it is not a dense layer from bytes to int16");
  }
  if (!std::in_range<uint8_t>(UnsignedZeroPoint(layer)) ||
      !std::in_range<int16_t>(layer.range.zero_point))
    return Unsupported("a zero point is outside its type");
  std::vector<int16_t> filter;
  for (int channel = 0; channel < output.channels; ++channel) {
    ReadFilter(layer.shape, layer.weights, channel, filter);
    // Converters keep weights symmetric, and not every dot product takes −128.
    if (std::ranges::any_of(filter, [](int weight) { return std::abs(weight) > INT8_MAX; }))
      return Unsupported("a weight is beyond ±127");
    if (!std::in_range<int32_t>(layer.bias[channel]) ||
        !ExactScale(layer, channel, ScaleOf(layer, channel, filter))) {
      return Unsupported("channel {} cannot be scaled exactly in 32 bits", channel);
    }
  }
  return RecipeFor<WideningDenseKernel>(1, std::cref(layer));
}

}  // namespace ethosu::simd
