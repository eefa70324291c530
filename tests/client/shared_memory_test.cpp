// Tensors that stay where they are.
#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <numeric>

#include "common/memory_file.h"
#include "tests/client/rig.h"
#include "tests/support/model_builder.h"

namespace ethosu::testing {
namespace {

using enum ErrorCode;

// Outputs twice its first input, and only then loops for as long as its second is true.
SharedBytes DoubleThenLoop(int size) {
  ModelBuilder model;
  const TensorType type{DType::kFloat32, {size}};
  const TensorId x = model.Input(type);
  model.Output(model.Add("ADD", {x, x}, type));
  AddLoop(model);
  return model.Build();
}

TEST_CASE_METHOD(SharedSession, "The CPU writes an output straight into a shared buffer") {
  const Network network(device, DoubleThenLoop(1).span());
  const Buffer outputs(device, 2 * Buffer::kAlignment);
  const std::atomic_ref<float> doubled(*FloatsIn(outputs));
  const Inference endless(network, {Floats{21}, kForever},
                          {outputs, {outputs, Buffer::kAlignment}});
  WaitUntil([&] { return doubled == 42; });
  CHECK(endless.status() == InferenceStatus::kRunning);
}

TEST_CASE_METHOD(SharedSession, "Results are the same wherever tensors lie, and spill nowhere") {
  // A whole number of pages, so that kernels read past the buffer's last.
  constexpr int kFloats = 16384;
  const int size = GENERATE(1, 37, 2048);
  const std::string backend = GENERATE("ref", "simd");
  const Capabilities has = device.capabilities();
  if (std::ranges::count(has.default_backends, backend) == 0) return;
  const Network network(device, SumAndDifference(size).span(), {.backends = {backend}});
  const Buffer buffer(device, kFloats * sizeof(float));
  float* const values = FloatsIn(buffer);

  // Aligned, not aligned, each output over an input, and an output half over one.
  const int last = kFloats - size;
  for (const auto [a, b, sum, difference] : std::vector<std::array<int, 4>>{
           {last, 0, 4096, 8192}, {1, 4097, 8195, last}, {0, 4096, 4096, 0}, {0, last, 16, 8192}}) {
    std::iota(values, values + kFloats, 0.0F);
    Floats expected(values, values + kFloats);
    for (int i = 0; i < size; ++i) {
      expected[sum + i] = values[a + i] + values[b + i];
      expected[difference + i] = values[a + i] - values[b + i];
    }
    const auto at = [&](int index) { return BufferSlice(buffer, index * sizeof(float)); };
    Inference(network, {{buffer, at(a).offset}, {buffer, at(b).offset}}, {at(sum), at(difference)})
        .wait();
    CAPTURE(a, b, sum, difference);
    CHECK((Values(buffer) == expected));
  }
}

TEST_CASE_METHOD(SharedSession, "Large arrays use a few shared buffers, however many are kept") {
  constexpr int kSize = 5000;
  const Network network(device, SumAndDifference(kSize).span());
  const auto buffers = [&] { return device.capabilities().caller.used.buffers; };
  for (int i = 0; i < 3; ++i) Inference(network, {Floats(kSize), Floats(kSize)}).wait();
  CHECK(buffers() == 1);

  std::deque<Inference> kept;
  for (int i = 0; i < 10; ++i)
    kept.push_back(Inference(network, {Floats(kSize, i), Floats(kSize)}));
  for (int i = 0; i < 10; ++i) CHECK((Values(kept[i]) == Floats(kSize, i)));
  CHECK(buffers() == 4);
}

TEST_CASE_METHOD(SharedSession, "An inference that was dropped writes into no later one's output") {
  constexpr int kSize = 100'000;
  const Network network(device, DoubleThenLoop(kSize).span());
  for (int i = 0; i < 20; ++i) {
    static_cast<void>(Inference(network, {Floats(kSize, -1), kForever}));
    CHECK((Values(Inference(network, {Floats(kSize, i), kAtOnce})) == Floats(kSize, 2 * i)));
  }
}

TEST_CASE_METHOD(Session, "A descriptor's memory can be imported, and stays its owner's") {
  const Network network(device, SumAndDifference(1).span());
  const UniqueFd file = Must(CreateSealedMemory("frame", 3 * sizeof(float)));
  Floats values = {5, 0, 0};
  {
    const Buffer buffer = Buffer::import(device, file.get());
    REQUIRE(::pwrite(file.get(), values.data(), sizeof(float), 0) == sizeof(float));
    Inference(network, {buffer, Floats{3}}, {{buffer, 4}, {buffer, 8}}).wait();
  }
  REQUIRE(::pread(file.get(), values.data(), 3 * sizeof(float), 0) == 3 * sizeof(float));
  CHECK(values == Floats{5, 8, 2});

  const UniqueFd reading(::open(fmt::format("/proc/self/fd/{}", file.get()).c_str(), O_RDONLY));
  const Buffer frame = Buffer::import(device, reading.get());
  CHECK(Values(Inference(network, {frame, {frame, 4}})) == Floats{13});
  CheckThrows([&] { Fill(frame, {1}); }, kPermissionDenied, "reading only");
  CheckThrows([&] { Inference(network, {frame, frame}, {frame, frame}); }, kPermissionDenied, "");

  const UniqueFd unsealed(::memfd_create("frame", 0));
  CheckThrows([&] { Buffer::import(device, unsealed.get()); }, kInvalidArgument, "F_SEAL_SHRINK");
}

TEST_CASE("A program that never spins gets its answers") {
  const DaemonProcess daemon;
  const Device device({.server = daemon.address(), .spin = 0us});
  const Network network(device, SumAndDifference(1).span());
  // More than goes round the rings once.
  for (int i = 0; i < 2000; ++i) {
    REQUIRE(Values(Inference(network, {Floats(1, i), Floats{1}})) == Floats(1, i + 1));
  }
}

}  // namespace
}  // namespace ethosu::testing
