// A layer made ready for one instruction set: weights packed, work cut into tiles.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "common/host_memory.h"
#include "kernels/simd/isa.h"
#include "kernels/tiling.h"

namespace ethosu::simd {

using kernels::IndexRange;

struct Target {
  Isa isa;
  int threads;
  MemoryBudget& budget;

  Result<HostMemory> Allocate(size_t size) const {
    static_assert(HostMemory::kAlignment >= kMaxVectorBytes);
    return HostMemory::Allocate(size, budget, "packing weights");
  }
};

// No output overlaps an input. kMaxVectorBytes after the end of an input can be read.
struct KernelMemory {
  const std::byte* const* inputs;
  std::byte* const* outputs;
  std::byte* scratch;  // The calling thread's own, aligned for vectors. Lasts for one tile.
};

// Immutable. Tiles can run in any order, and at once.
class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual int tiles() const = 0;
  virtual size_t scratch_bytes() const { return 0; }
  virtual void Run(const KernelMemory& memory, int tile) const = 0;
};

// Each kind of layer has a function `Result<Recipe> Tune…(parameters)`, which is cheap and is also
// the support check. The recipe does the costly work, and may refer to the parameters till then.
struct Recipe {
  int inputs = 1;  // The kernel reads so many of the node's first inputs.
  std::function<Result<std::unique_ptr<Kernel>>(const Target&)> make;
  int first_input = 0;  // Those before it are skipped, by the prelude too.
  // If set, a kernel that runs first, on the node's inputs. Its output is then this one's input.
  std::shared_ptr<const Recipe> prelude;
  size_t prelude_bytes = 0;
  // For layers with state. The tiles run in order, and get all of the node's inputs just as a plain
  // operation does: variables can be written, and nothing after an input's end can be read.
  bool sequential = false;
};

inline Recipe After(Recipe prelude, size_t bytes, Recipe recipe) {
  recipe.prelude = std::make_shared<const Recipe>(std::move(prelude));
  recipe.prelude_bytes = bytes;
  return recipe;
}

inline Recipe Sequential(Recipe recipe) {
  recipe.sequential = true;
  return recipe;
}

// For a class whose `Status Init(const Target&, const Parameters&...)` does that work.
template <class KernelType, class Base = Kernel, class... Parameters>
Result<std::unique_ptr<Base>> MakeKernel(const Target& target, const Parameters&... parameters) {
  auto kernel = std::make_unique<KernelType>();
  ETHOSU_TRY(kernel->Init(target, parameters...));
  return kernel;
}

template <class KernelType, class... Parameters>
Recipe RecipeFor(int inputs, const Parameters&... parameters) {
  return {inputs,
          [=](const Target& target) { return MakeKernel<KernelType>(target, parameters...); }};
}

// Cuts `units` of equal cost into tiles: enough that a run can stop soon and that all threads have
// work, but none so small that handing it to a thread costs more than it saves.
class Tiling {
 public:
  Tiling() = default;
  // `cost` is a rough count of the whole layer's vector instructions. Tiles begin on multiples of
  // `grain`.
  Tiling(int units, int64_t cost, int threads, int grain = 1);

  // How many tiles such a layer should have, were there no lack of units.
  static int Wanted(int64_t cost, int threads);
  static Tiling Into(int tiles, int units, int grain = 1);

  int tiles() const { return tiles_; }
  IndexRange operator[](int tile) const { return {Start(tile), Start(tile + 1)}; }

 private:
  int Start(int tile) const {
    if (tile == 0 || tile == tiles_) return tile == 0 ? 0 : units_;
    return static_cast<int>(int64_t{grains_} * tile / tiles_) * grain_;
  }

  int units_ = 0;
  int grain_ = 1;
  int grains_ = 0;
  int tiles_ = 1;
};

}  // namespace ethosu::simd
