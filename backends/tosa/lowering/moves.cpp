// The operators that only move elements.
#include <algorithm>
#include <numeric>

#include "backends/tosa/lowering/node_lowering.h"
#include "kernels/padding.h"
#include "kernels/strided_copy.h"

namespace ethosu::tosa {
namespace {

using kernels::StridedCopy;

// One loop of a copy. Steps are in elements.
struct Axis {
  int count;
  int source_step;
  int target_step;
};

TensorId Pad(Builder& graph, TensorId input, const std::vector<int>& sizes, TensorId fill) {
  return graph.Add("PAD", {input, graph.Sizes(sizes), fill}, graph.type(fill).dtype);
}

TensorId Pad(Lowering& graph, const kernels::ConstantPadding& padding) {
  std::vector<int> sizes;
  for (size_t axis = 0; axis < padding.before.size(); ++axis)
    sizes.insert(sizes.end(), {padding.before[axis], padding.after[axis]});
  const DType dtype = graph.output_type().dtype;
  const TensorId fill = graph.Constant(dtype, {1}, SharedBytes::Adopt(padding.fill));
  return Pad(graph, graph.Input(), sizes, dtype == DType::kUint8 ? graph.FlipSign(fill) : fill);
}

// CONCATENATION and PACK. A negative axis counts from the end of the output's.
TensorId Join(Lowering& graph) {
  // Files may have any number, but level 8K has no longer lists.
  constexpr size_t kMaxInputs = 64;
  const Shape& shape = graph.output_type().shape;
  const int rank = static_cast<int>(shape.size());
  const int axis = (graph.node().attributes.Int("axis") + rank) % rank;
  std::vector<TensorId> parts;
  const auto join = [&] {
    return graph.Add("CONCAT", parts, Signed(graph.output_type().dtype), {{"axis", axis}});
  };
  for (int index = 0; index < std::ssize(graph.node().inputs); ++index) {
    const int count = graph.input_type(index).element_count();
    if (count == 0) continue;
    if (parts.size() == kMaxInputs) parts = {join()};
    Shape part = shape;
    part[axis] = count / (ElementCount(shape) / shape[axis]);
    parts.push_back(graph.Reshape(graph.Input(index), part));
  }
  return join();
}

// Those that run more than once, with the longest step through the source first.
std::vector<Axis> AxesOf(const StridedCopy& copy, int element_bytes) {
  std::vector<kernels::Loop> loops = copy.loops.outer();
  loops.push_back(copy.loops.row());
  std::vector<Axis> axes = {{static_cast<int>(copy.run_bytes / element_bytes), 1, 1}};
  for (const auto& [count, steps] : loops) {
    axes.push_back({count, static_cast<int>(steps[0] / element_bytes),
                    static_cast<int>(steps[1] / element_bytes)});
  }
  std::erase_if(axes, [](const Axis& axis) { return axis.count == 1; });
  std::ranges::sort(axes, std::greater(),
                    [](const Axis& axis) { return std::abs(axis.source_step); });
  return axes;
}

// The elements of `x` that the axes reach from `start`, in the order in which they lie there. Each
// axis in turn cuts the rows that the one before has left into shorter ones.
TensorId Pick(Builder& graph, TensorId x, int start, std::span<const Axis> axes) {
  int extent = 1;
  for (const Axis& axis : axes) {
    extent += (axis.count - 1) * std::abs(axis.source_step);
    start += (axis.count - 1) * std::min(axis.source_step, 0);
  }
  int rows = 1;
  int length = graph.type(x).element_count();
  for (const Axis& axis : axes) {
    const int step = std::abs(axis.source_step);
    if (step == 0) break;
    extent -= (axis.count - 1) * step;
    if (extent > step) return graph.Refuse();
    if (length % step == 0 && start % step + extent <= step) {
      x = graph.Slice(graph.Reshape(x, {rows, length / step, step}), 1, start / step, axis.count);
      start %= step;
    } else {
      const int missing = std::max(axis.count * step - (length - start), 0);
      x = graph.Slice(graph.Reshape(x, {rows, length}), 1, start, axis.count * step - missing);
      if (missing > 0) x = Pad(graph, x, {0, 0, 0, missing}, graph.Scalar(graph.type(x).dtype, 0));
      start = 0;
    }
    if (!graph.status().ok()) return x;
    rows *= axis.count;
    length = step;
  }
  return graph.Slice(graph.Reshape(x, {rows, length}), 1, start, 1);
}

// For a copy that writes all of an output. Slices, transposes, tiles and splits are all this.
TensorId Copy(Lowering& graph, const StridedCopy& copy) {
  TensorId x = graph.Input(copy.input);
  const auto element_bytes = static_cast<int>(SizeOf(graph.input_type(copy.input).dtype));
  const std::vector<Axis> axes = AxesOf(copy, element_bytes);
  x = Pick(graph, x, static_cast<int>(copy.source_start / element_bytes), axes);
  Shape shape;
  std::vector<int> multiples;
  for (const Axis& axis : axes) {
    shape.push_back(axis.source_step == 0 ? 1 : axis.count);
    multiples.push_back(axis.count / shape.back());
  }
  x = graph.Reshape(x, shape);
  for (int index = 0; index < std::ssize(axes); ++index) {
    if (axes[index].source_step < 0) x = graph.Map("REVERSE", x, {{"axis", index}});
  }
  std::vector<int> order(axes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), [&](int index) { return axes[index].target_step; });
  x = graph.Transpose(x, order);
  if (ElementCount(multiples) == 1) return x;
  std::ranges::transform(order, order.begin(), [&](int index) { return multiples[index]; });
  const TensorId sizes = graph.Sizes(order);
  return graph.Add("TILE", {x, sizes}, graph.type(x).dtype);
}

void Rearrange(Lowering& graph, const std::vector<StridedCopy>& copies) {
  const Node& node = graph.node();
  if (node.op == "CONCATENATION" || node.op == "PACK") return graph.SetOutput(Join(graph));
  // No output is empty, so each has at least one copy.
  if (copies.size() != node.outputs.size()) return void(graph.Refuse());
  for (const StridedCopy& copy : copies) graph.SetOutput(Copy(graph, copy), copy.output);
}

}  // namespace

bool LowerMoves(Lowering& graph) {
  if (const auto* padding = graph.parameters<kernels::ConstantPadding>()) {
    graph.SetOutput(Pad(graph, *padding));
  } else if (const auto* moves = graph.parameters<kernels::Rearrangement>()) {
    Rearrange(graph, moves->copies);
  } else if (graph.is_identity() && graph.input_type().dtype == graph.output_type().dtype) {
    graph.SetOutput(graph.Input());
  } else {
    return false;
  }
  return true;
}

}  // namespace ethosu::tosa
