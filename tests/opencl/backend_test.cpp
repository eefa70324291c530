// What the daemon's tests cannot see of the backend: yields, budgets and the cache of programs.
#include <filesystem>
#include <fstream>
#include <random>

#include "backends/opencl/driver/program_cache.h"
#include "backends/opencl/opencl_backend.h"
#include "backends/ref/ref_backend.h"
#include "graph/tflite/reader.h"
#include "runtime/instance.h"
#include "tests/support/catch.h"
#include "tests/support/model_builder.h"

namespace ethosu {
namespace {

namespace fs = std::filesystem;
using opencl::BinaryStore;
using testing::CheckFails;
using testing::ModelBuilder;
using testing::Must;

template <class T>
T Needed(Result<T> opened) {
  if (!opened.ok()) FAIL("these tests need an OpenCL device: " << opened.status().message());
  return std::move(*opened);
}

const Backend& Gpu() {
  static const auto kStarted = Needed(CreateOpenClBackend());
  return *kStarted.backend;
}

const Backend& Ref() {
  static const auto kRef = CreateRefBackend();
  return *kRef;
}

std::unique_ptr<const opencl::Device> OpenDevice() {
  return Needed(opencl::Device::Open(OpenClOptions().library, ""));
}

// So many fully connected layers, each from [rows, width] to [rows, width].
SharedBytes Layers(int count, int rows, int width) {
  std::mt19937 random(1);
  std::vector<int8_t> values(width * width);
  for (int8_t& value : values) value = static_cast<int8_t>(random() % 255 - 127);
  ModelBuilder model;
  const TensorType type{DType::kInt8, {rows, width}, {{1}, {3}}};
  const TensorId weights = model.Constant({DType::kInt8, {width, width}, {{0.002F}, {0}}}, values);
  TensorId x = model.Input(type);
  for (int layer = 0; layer < count; ++layer)
    x = model.Add("FULLY_CONNECTED", {x, weights}, type, "FullyConnectedOptions{}");
  model.Output(x);
  return model.Build();
}

Result<std::shared_ptr<const Plan>> Compile(const SharedBytes& file, const Backend& backend,
                                            MemoryBudget& budget) {
  const auto model = Must(ReadTflite(file, *MemoryBudget::Create("the test")));
  return Plan::Compile(model, {.backends = {&backend}}, budget);
}

struct Loaded {
  Loaded(const SharedBytes& file, const Backend& backend)
      : instance(Must(Instance::Create(Must(Compile(file, backend, *budget)), budget))) {}

  void Fill(unsigned seed) const {
    std::mt19937 random(seed);
    for (std::byte& byte : instance->input(0)) byte = static_cast<std::byte>(random());
  }

  Progress Step(bool interrupted) {
    const std::atomic<bool> interrupt = interrupted;
    RunContext context{team, interrupt};
    return Must(instance->Run(context));
  }

  std::vector<std::byte> Output() const {
    return {instance->output(0).begin(), instance->output(0).end()};
  }

  std::vector<std::byte> Run(unsigned seed) {
    Fill(seed);
    while (Step(false) == Progress::kYielded) {
    }
    return Output();
  }

  int YieldsToFinish() {
    int yields = 0;
    while (Step(true) == Progress::kYielded) ++yields;
    return yields;
  }

  std::shared_ptr<MemoryBudget> budget = MemoryBudget::Create("the test");
  std::unique_ptr<Instance> instance;
  ThreadTeam team{1};
};

struct Folder {
  Folder() { REQUIRE(mkdtemp(path.data()) != nullptr); }
  ~Folder() { fs::remove_all(path); }

  std::vector<fs::path> Files() const { return {fs::directory_iterator(path), {}}; }

  std::string path = fs::temp_directory_path() / "ethosu-opencl-XXXXXX";
};

TEST_CASE("The reason for an absent backend names what is missing") {
  CheckFails(CreateOpenClBackend({.library = "/absent/libOpenCL.so"}), Code::kUnavailable,
             "there is no OpenCL library: /absent/libOpenCL.so");
  CheckFails(CreateOpenClBackend({.library = "libm.so.6"}), Code::kUnavailable,
             "libm.so.6 is no OpenCL 1.2 library");
  Gpu();
  CheckFails(CreateOpenClBackend({.device = "Abacus"}), Code::kUnavailable,
             "does not have 'Abacus' in its name");
}

TEST_CASE("An interrupted run yields after each kernel, and others may run meanwhile") {
  const SharedBytes file = Layers(5, 8, 16);
  Loaded ref(file, Ref());
  Loaded gpu(file, Gpu());
  Loaded other(file, Gpu());
  gpu.Fill(1);
  CHECK(gpu.instance->next_processor() == Processor::kGpu);
  REQUIRE(gpu.Step(true) == Progress::kYielded);
  CHECK(other.Run(2) == ref.Run(2));

  SECTION("It resumes") {
    CHECK(gpu.YieldsToFinish() == 3);
    CHECK(gpu.Output() == ref.Run(1));
  }
  SECTION("After it is abandoned, the next starts afresh") {
    gpu.instance->Abandon();
    CHECK(gpu.Run(3) == ref.Run(3));
  }
}

TEST_CASE("One long kernel runs in pieces") {
  constexpr int kWidth = 256;
  const int64_t rows = 3 * OpenDevice()->traits().batch_work / (kWidth * kWidth) + 1;
  const SharedBytes file = Layers(1, static_cast<int>(rows), kWidth);
  const std::vector<std::byte> expected = Loaded(file, Ref()).Run(1);
  Loaded gpu(file, Gpu());
  gpu.Fill(1);
  CHECK(gpu.YieldsToFinish() >= 2);
  CHECK((gpu.Output() == expected));
  CHECK((gpu.Run(1) == expected));
}

TEST_CASE("Memory on the device counts against the budget") {
  constexpr size_t kTensorBytes = size_t{1} << 20;
  const SharedBytes file = Layers(2, kTensorBytes / 16, 16);
  const auto for_plans = MemoryBudget::Create("the plans");
  auto plan = Must(Compile(file, Gpu(), *for_plans));

  const auto budget = MemoryBudget::Create("the instances");
  auto instance = Must(Instance::Create(plan, budget));
  // A layer's input and output, beside the host's arena.
  CHECK(budget->used() >= plan->arena_bytes() + 2 * kTensorBytes);
  CheckFails(Instance::Create(plan, MemoryBudget::Create("a quota", budget->used() - kTensorBytes)),
             Code::kResourceExhausted, "a quota");
  CheckFails(Compile(file, Gpu(), *MemoryBudget::Create("a quota", for_plans->used() - 1)),
             Code::kResourceExhausted, "a quota");

  instance.reset();
  plan.reset();
  CHECK(budget->used() == 0);
  CHECK(for_plans->used() == 0);
}

TEST_CASE("What the device cannot build or hold goes to the next backend") {
  const auto device = OpenDevice();
  opencl::ProgramCache programs(*device, {});
  CheckFails(programs.Get("kernel void run() { no_such_name; }"), Code::kUnimplemented,
             "no_such_name");
  CheckFails(device->Allocate(size_t{1} << 31, *MemoryBudget::Create("the test"), "a tensor"),
             Code::kUnimplemented, "the device's limit");
}

TEST_CASE("A program is built once, and its binary serves the next start") {
  const Folder folder;
  const auto device = OpenDevice();
  const std::string source = "kernel void run(global int* x) { *x = 1; }";
  const auto start_and_build = [&] {
    opencl::ProgramCache programs(*device, Must(BinaryStore::Open(folder.path)));
    const opencl::Program first = Must(programs.Get(source));
    CHECK(Must(programs.Get(source)) == first);
    REQUIRE(folder.Files().size() == 1);
    return folder.Files()[0];
  };
  // A build from source would write the file again.
  const fs::path file = start_and_build();
  const auto long_ago = fs::last_write_time(file) - std::chrono::hours(1);
  fs::last_write_time(file, long_ago);
  CHECK((fs::last_write_time(start_and_build()) == long_ago));

  const uintmax_t torn = fs::file_size(file) - 100;
  fs::resize_file(file, torn);
  CHECK(fs::file_size(start_and_build()) > torn);
}

TEST_CASE("The store of binaries is private, bounded and exact") {
  const Folder folder;
  const BinaryStore store = Must(BinaryStore::Open(folder.path));
  store.Keep("key", "binary");
  CHECK(store.Find("key") == "binary");
  CHECK_FALSE(store.Find("other key"));
  std::ofstream(folder.Files()[0], std::ios::app) << "more";
  CHECK_FALSE(store.Find("key"));

  const fs::path oldest = folder.Files()[0];
  fs::last_write_time(oldest, fs::last_write_time(oldest) - std::chrono::hours(1));
  for (size_t index = 1; index < BinaryStore::kMaxFiles; ++index)
    std::ofstream(fmt::format("{}/{}.clbin", folder.path, index)) << "binary";
  store.Keep("new key", "binary");
  CHECK(folder.Files().size() == BinaryStore::kMaxFiles);
  CHECK_FALSE(fs::exists(oldest));

  fs::permissions(folder.path, fs::perms::others_write, fs::perm_options::add);
  CheckFails(BinaryStore::Open(folder.path), Code::kPermissionDenied, "other users can write");
}

}  // namespace
}  // namespace ethosu
