// Times a model's steps on the simd backend in this process, with no daemon in the way: the tool
// for tuning kernels, and for running them under perf or qemu.
//
//   profile-model MODEL [THREADS [INSTRUCTION_SET]]

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <random>

#include "backends/ref/ref_backend.h"
#include "backends/simd/simd_backend.h"
#include "common/file.h"
#include "graph/read_model.h"
#include "runtime/instance.h"

namespace ethosu {
namespace {

using Clock = std::chrono::steady_clock;
using Microseconds = std::chrono::duration<double, std::micro>;

constexpr auto kMeasureFor = std::chrono::milliseconds(300);

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

// Random bytes, or floats in [−1, 1]. Indices and masks stay 0.
std::vector<std::byte> RandomInput(const TensorType& type, std::mt19937& random) {
  std::vector<std::byte> bytes(type.byte_size());
  if (type.dtype == DType::kFloat32) {
    std::generate_n(reinterpret_cast<float*>(bytes.data()), type.element_count(),
                    [&] { return std::uniform_real_distribution<float>(-1, 1)(random); });
  } else if (SizeOf(type.dtype) <= 2 && type.dtype != DType::kBool) {
    std::ranges::generate(bytes, [&] { return static_cast<std::byte>(random()); });
  }
  return bytes;
}

// Runs again and again, and gives the median time. `after_run` sees each run end.
template <class AfterRun>
Result<double> Measure(Instance& instance, RunContext& context, const AfterRun& after_run) {
  std::mt19937 random(1);
  std::vector<std::vector<std::byte>> inputs;
  for (const Port& port : instance.plan().inputs())
    inputs.push_back(RandomInput(port.type, random));
  std::vector<double> times;
  for (const auto end = Clock::now() + kMeasureFor; times.size() < 3 || Clock::now() < end;) {
    for (size_t i = 0; i < inputs.size(); ++i)
      std::copy_n(inputs[i].data(), inputs[i].size(), instance.input(i).data());
    const auto start = Clock::now();
    ETHOSU_TRY(instance.Run(context).status());
    times.push_back(Microseconds(Clock::now() - start).count());
    after_run();
  }
  return Median(times);
}

Status PrintSteps(Instance& instance, RunContext& context) {
  std::vector<StepTime> run;
  std::vector<StepTime> steps;
  std::vector<std::vector<double>> times;
  context.profile = &run;
  ETHOSU_TRY(Measure(instance, context, [&] {
               if (steps.empty()) steps = run;
               times.resize(steps.size());
               for (size_t i = 0; i < std::min(run.size(), steps.size()); ++i) {
                 times[i].push_back(Microseconds(run[i].time).count());
               }
               run.clear();
             }).status());
  context.profile = nullptr;
  for (size_t i = 0; i < steps.size(); ++i) {
    fmt::print("{:4} {:5} {:10.2f} µs  {}\n", steps[i].first_node, steps[i].backend,
               Median(times[i]), steps[i].operators);
  }
  return {};
}

Status Profile(const std::string& path, int threads, std::string_view instruction_set) {
  const auto budget = MemoryBudget::Create("this process");
  ETHOSU_ASSIGN(const SharedBytes file, ReadFile(path, kMaxModelBytes));
  ETHOSU_ASSIGN(const auto simd, CreateSimdBackend(instruction_set));
  const auto ref = CreateRefBackend();

  const auto start = Clock::now();
  ETHOSU_ASSIGN(const auto model, ReadModel(file, *budget));
  ETHOSU_ASSIGN(
      const auto plan,
      Plan::Compile(model, {.backends = {simd.get(), ref.get()}, .threads = threads}, *budget));
  ETHOSU_ASSIGN(const auto instance, Instance::Create(plan, budget));
  const double load = Microseconds(Clock::now() - start).count();

  ThreadTeam team(threads);
  const std::atomic<bool> never = false;
  RunContext context{team, never};
  ETHOSU_TRY(PrintSteps(*instance, context));
  ETHOSU_ASSIGN(const double whole, Measure(*instance, context, [] {}));
  fmt::print("{:.2f} µs in all; loaded in {:.0f} µs; {} bytes held\n", whole, load, budget->used());
  return {};
}

}  // namespace
}  // namespace ethosu

int main(int argc, char** argv) {
  if (argc < 2) {
    fmt::print(stderr, "usage: profile-model MODEL [THREADS [INSTRUCTION_SET]]\n");
    return 2;
  }
  const ethosu::Status status = ethosu::Profile(
      argv[1], argc > 2 ? std::max(std::atoi(argv[2]), 1) : 1, argc > 3 ? argv[3] : "");
  if (!status.ok()) fmt::print(stderr, "{}\n", status.message());
  return status.ok() ? 0 : 1;
}
