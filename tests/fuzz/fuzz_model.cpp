// A libFuzzer target: reads any bytes as a model and, if they are one, loads and runs it.
#include <algorithm>
#include <random>

#include "backends/ref/ref_backend.h"
#include "backends/simd/simd_backend.h"
#include "graph/read_model.h"
#include "runtime/instance.h"
#include "tests/fuzz/fuzz.h"

namespace ethosu::fuzz {
namespace {

constexpr int kMaxYields = 300;

// Zeros are valid indices and sizes, and noise is not.
void Fill(Instance& instance, bool noise) {
  std::minstd_rand random;
  for (size_t index = 0; index < instance.plan().inputs().size(); ++index) {
    std::ranges::generate(instance.input(index),
                          [&] { return static_cast<std::byte>(noise ? random() : 0); });
  }
}

Status Infer(Instance& instance) {
  static ThreadTeam team(1);
  static const std::atomic<bool> kAlways = true;
  RunContext context{team, kAlways};
  for (int yields = 0; yields < kMaxYields; ++yields) {
    ETHOSU_ASSIGN(const Progress progress, instance.Run(context));
    if (progress == Progress::kYielded) continue;
    for (size_t index = 0; index < instance.plan().outputs().size(); ++index) {
      Touch(instance.output(index));
    }
    return {};
  }
  instance.Abandon();
  return {};
}

Status LoadAndRun(const std::shared_ptr<const Model>& model, std::vector<const Backend*> backends,
                  const std::shared_ptr<MemoryBudget>& budget) {
  ETHOSU_ASSIGN(const auto plan, Plan::Compile(model, {std::move(backends)}, *budget));
  ETHOSU_ASSIGN(const auto instance, Instance::Create(plan, budget));
  for (const bool noise : {true, false}) {
    Fill(*instance, noise);
    static_cast<void>(Infer(*instance));
  }
  return {};
}

}  // namespace

void Try(const SharedBytes& input, const std::shared_ptr<MemoryBudget>& budget) {
  static const auto kRef = CreateRefBackend();
  static const auto kSimd = CreateSimdBackend();
  const auto model = ReadModel(input, *budget);
  if (!model.ok() || !LoadAndRun(*model, {kRef.get()}, budget).ok() || !kSimd.ok()) return;
  static_cast<void>(LoadAndRun(*model, {kSimd->get(), kRef.get()}, budget));
}

}  // namespace ethosu::fuzz
