// Layers that move elements: slices, transposes, joins, padding and resizing.
#include <algorithm>
#include <numeric>

#include "backends/opencl/layers/families.h"
#include "backends/opencl/sources.h"
#include "kernels/padding.h"
#include "kernels/resize.h"
#include "kernels/strided_copy.h"

namespace ethosu::opencl {
namespace {

using kernels::StridedCopy;
using kernels::View;

constexpr int kWidestUnit = 16;

// The most bytes that the copy can move with one aligned load and store.
int UnitOf(const StridedCopy& copy, const std::vector<kernels::Loop>& loops) {
  auto bits = static_cast<ptrdiff_t>(copy.run_bytes) | copy.source_start | copy.target_start;
  for (const kernels::Loop& loop : loops) bits |= loop.steps[0] | loop.steps[1];
  return bits % kWidestUnit == 0 ? kWidestUnit : bits % 4 == 0 ? 4 : 1;
}

Status AddCopy(std::vector<Kernel>& kernels, const StridedCopy& copy, Address source,
               Address target, ConstantPool& constants) {
  std::vector<kernels::Loop> loops = LoopsOf(copy.loops);
  const int unit = UnitOf(copy, loops);
  loops.push_back({static_cast<int>(copy.run_bytes / unit), {unit, unit}});
  Kernel kernel{.body = source::copy, .items = 1, .item_work = 64};
  for (const kernels::Loop& loop : loops) kernel.items *= loop.count;
  if (kernel.items == 0) return {};
  // Neighbouring work-items write neighbouring units.
  std::erase_if(loops, [](const kernels::Loop& loop) { return loop.count == 1; });
  std::ranges::sort(loops, {}, [](const kernels::Loop& loop) { return std::abs(loop.steps[1]); });
  ETHOSU_ASSIGN(const Loops table, constants.AddLoops(std::move(loops)));
  kernel.Define("UNIT", unit == kWidestUnit ? "uint4" : unit == 4 ? "uint" : "uchar");
  kernel.arguments.Add("source", source)
      .Add("source_start", static_cast<int32_t>(copy.source_start))
      .Add("target", target)
      .Add("target_start", static_cast<int32_t>(copy.target_start))
      .Add("loops", table);
  kernels.push_back(std::move(kernel));
  return {};
}

// Its inputs are the source of each copy in turn.
Result<Layer> Rearrange(const Lowering& node, const kernels::Rearrangement& layer) {
  constexpr size_t kMaxCopies = 256;
  if (layer.copies.size() > kMaxCopies)
    return Unsupported("it has over {} pieces, each of which would be a launch", kMaxCopies);
  std::vector<TensorId> inputs;
  inputs.reserve(layer.copies.size());
  for (const StridedCopy& copy : layer.copies)
    inputs.push_back(node.prepared.node.inputs[copy.input]);
  const auto make = [&layer](const Site& site) -> Result<std::vector<Kernel>> {
    std::vector<Kernel> kernels;
    for (size_t index = 0; index < layer.copies.size(); ++index) {
      const StridedCopy& copy = layer.copies[index];
      ETHOSU_TRY(
          AddCopy(kernels, copy, site.inputs[index], site.outputs[copy.output], site.constants));
    }
    return kernels;
  };
  return Layer{std::move(inputs), Standalone{make}};
}

// Fills the whole output, and then copies the input into it.
Result<Layer> Pad(const Lowering& node, const kernels::ConstantPadding& layer) {
  const auto make = [&layer, &input = node.input(0),
                     &output = node.output()](const Site& site) -> Result<std::vector<Kernel>> {
    ETHOSU_ASSIGN(const auto pattern, site.constants.Allocate<std::byte>(kWidestUnit));
    for (int at = 0; at < kWidestUnit; ++at) pattern.data[at] = layer.fill[at % layer.fill.size()];
    const auto bytes = static_cast<int>(output.byte_size());
    const int run = std::gcd(bytes, kWidestUnit);
    const kernels::Loop again{bytes / run, {0, run}};
    std::vector<Kernel> kernels;
    ETHOSU_TRY(AddCopy(
        kernels, {.run_bytes = static_cast<size_t>(run), .loops = kernels::LoopNest({&again, 1})},
        pattern.address, site.outputs[0], site.constants));
    const StridedCopy interior = StridedCopy::Between(
        View::Dense(input.shape), View::Dense(output.shape).Box(layer.before, input.shape),
        SizeOf(input.dtype));
    ETHOSU_TRY(AddCopy(kernels, interior, site.inputs[0], site.outputs[0], site.constants));
    return kernels;
  };
  return Layer{node.FirstInputs(1), Standalone{make}};
}

template <class Resizing>
Result<Layer> Resize(const Lowering& node, const Resizing& layer) {
  const auto make = [&layer](const Site& site) -> Result<Kernel> {
    constexpr bool kNearest = std::is_same_v<Resizing, kernels::NearestResize>;
    ETHOSU_ASSIGN(const Address rows, site.constants.AddAll(layer.rows));
    ETHOSU_ASSIGN(const Address columns, site.constants.AddAll(layer.columns));
    Kernel kernel = StartKernel(source::resize, layer.dtype,
                                layer.output.pixels() * QuadsOf(layer.output.channels), site);
    kernel.item_work = 64;
    kernel.Define("NEAREST", kNearest);
    kernel.Define("SIGNED", !kNearest && layer.dtype == DType::kInt8);
    AddImages(kernel, layer.input, layer.output);
    kernel.arguments.Add("rows", rows).Add("columns", columns);
    return kernel;
  };
  return Layer{node.FirstInputs(1), Head{make}};
}

}  // namespace

Lowered LowerMovement(const Lowering& node) {
  if (const auto* layer = node.as<kernels::Rearrangement>()) return Rearrange(node, *layer);
  if (const auto* layer = node.as<kernels::ConstantPadding>()) return Pad(node, *layer);
  if (const auto* layer = node.as<kernels::NearestResize>()) return Resize(node, *layer);
  if (const auto* layer = node.as<kernels::BilinearResize>()) return Resize(node, *layer);
  return std::nullopt;
}

}  // namespace ethosu::opencl
