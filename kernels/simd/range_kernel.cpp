#include "kernels/simd/range_kernel.h"

#include <utility>

namespace ethosu::simd {
namespace {

class RangeKernel : public Kernel {
 public:
  Status Init(const Target& target, Work work, const RangeBody& body) {
    isa_ = target.isa;
    tiling_ = Tiling(work.units, work.cost / TraitsOf(isa_).lanes(), target.threads, work.grain);
    body_ = body;
    return {};
  }

  int tiles() const override { return tiling_.tiles(); }
  void Run(const KernelMemory& memory, int tile) const override {
    body_(isa_, memory, tiling_[tile]);
  }

 private:
  Isa isa_{};
  Tiling tiling_;
  RangeBody body_;
};

}  // namespace

Recipe RangeRecipe(int inputs, Work work, const RangeBody& body) {
  return RecipeFor<RangeKernel>(inputs, work, body);
}

Recipe PairRecipe(const PairShapes& shapes, size_t element_bytes, int instructions,
                  const std::function<void(Isa, const PairBlock&)>& body) {
  const Shape inputs[] = {shapes.a, shapes.b};
  const auto loops = kernels::LoopNest::Broadcast(shapes.output, inputs);
  const int count = ElementCount(shapes.output);
  const auto size = static_cast<ptrdiff_t>(element_bytes);
  const Work work{count, int64_t{count} * instructions, kMaxVectorBytes};
  return RangeRecipe(2, work, [=](Isa isa, const KernelMemory& memory, IndexRange range) {
    ForEachBlock(loops, range, [&](const Block& block) {
      body(isa, {.inputs = {memory.inputs[0] + block.start[0] * size,
                            memory.inputs[1] + block.start[1] * size},
                 .row_steps = {block.row_steps[0], block.row_steps[1]},
                 .advances = {loops.row().steps[0] != 0, loops.row().steps[1] != 0},
                 .output = memory.outputs[0] + block.first * size,
                 .rows = block.rows,
                 .columns = block.columns});
    });
  });
}

}  // namespace ethosu::simd
