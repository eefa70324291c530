// One side of run.py's comparisons. Prints a median for each thing that it times, in microseconds.
//
//   bench-compat client MODEL      an inference through the client library
//   bench-compat KERNEL MODEL      one through /dev/ethosu0, with the fewest calls that it takes
//   bench-compat calls FILE        other system calls
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <functional>
#include <vector>

#include "client/failure.h"
#include "common/file.h"
#include "common/mapping.h"
#include "common/unique_fd.h"
#include "ethosu/client.h"
#include "hal/firmware_abi.h"

namespace ethosu {
namespace {

namespace abi = hal::firmware_abi;

// Each sample is the mean of `batch` calls.
void Time(std::string_view name, int batch, const std::function<void()>& call) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> samples(2000);
  for (double& sample : samples) {
    const Clock::time_point start = Clock::now();
    for (int i = 0; i < batch; ++i) call();
    sample = std::chrono::duration<double, std::micro>(Clock::now() - start).count() / batch;
  }
  std::ranges::sort(samples);
  fmt::print("{} {:.3f}\n", name, samples[samples.size() / 2]);
}

int Must(int result) {
  if (result < 0) Throw(ErrnoStatus(errno, "a system call"));
  return result;
}

template <class Argument>
int Call(const UniqueFd& file, hal::Request<Argument> request, Argument argument) {
  return Must(::ioctl(file.get(), request.code, &argument));
}

void TimeClient(const std::string& path) {
  const Network network = Network::from_file(Device(), path);
  const std::vector<std::byte> input(network.inputs()[0].byte_size);
  Time("inference", 1, [&] { Inference(network, {input}).wait(); });
}

class Driver {
 public:
  explicit Driver(const std::string& path) : network_(Load(path)) {}

  // Its window covers it.
  UniqueFd Buffer(uint32_t size) const {
    UniqueFd buffer(Call(node_, abi::kBufferCreate, {size}));
    Call(buffer, abi::kBufferSet, {0, size});
    return buffer;
  }

  template <class Request>
  UniqueFd Create(const Request& request) const {
    return UniqueFd(Call(network_, abi::kInferenceCreate<Request>, request));
  }

  template <size_t kSlots>
  static void Wait(const UniqueFd& inference) {
    pollfd end = {inference.get(), POLLIN};
    Must(::poll(&end, 1, -1));
    abi::JobResult<kSlots> result;
    Must(::ioctl(inference.get(), abi::kInferenceStatus<kSlots>.code, &result));
    if (result.status != abi::JobStatus::kOk) Throw(Internal("an inference failed"));
  }

 private:
  UniqueFd Load(const std::string& path) const {
    const SharedBytes model = Check(ReadFile(path, UINT32_MAX));
    const UniqueFd buffer = Buffer(model.size());
    const Mapping mapping = Check(Mapping::Shared(buffer.get(), model.size()));
    std::ranges::copy(model.span(), mapping.bytes().begin());
    return UniqueFd(Call(node_, abi::kNetworkCreate, {.fd = static_cast<uint32_t>(buffer.get())}));
  }

  UniqueFd node_{Must(::open("/dev/ethosu0", O_RDWR))};
  UniqueFd network_;
};

abi::BufferList ListOf(const UniqueFd& buffer) {
  return {1, {static_cast<uint32_t>(buffer.get())}};
}

void TimeArm(const std::string& path) {
  const NetworkInfo model = Network::from_file(Device(), path).info();
  const Driver driver(path);
  const UniqueFd input = driver.Buffer(model.inputs[0].byte_size);
  const UniqueFd output = driver.Buffer(model.outputs[0].byte_size);
  Time("inference", 1, [&] {
    Call(output, abi::kBufferSet, {0, 0});
    Driver::Wait<abi::kArmSlots>(driver.Create(abi::ArmInference{ListOf(input), ListOf(output)}));
  });
}

// A whole model, with its tensors in the arena.
void TimeNxp(const std::string& path, bool invokes) {
  const Driver driver(path);
  const UniqueFd arena = driver.Buffer(16 << 20);
  if (!invokes) {
    const abi::NxpInference request = {.inputs = ListOf(arena), .mode = 0};
    return Time("inference", 1, [&] { Driver::Wait<abi::kNxpSlots>(driver.Create(request)); });
  }
  const UniqueFd inference =
      driver.Create(abi::NxpInvokeInference{.inputs = ListOf(arena), .mode = 0});
  Time("inference", 1, [&] {
    Call(inference, abi::kInferenceInvoke, {});
    Driver::Wait<abi::kNxpSlots>(inference);
  });
}

void TimeCalls(const std::string& path) {
  constexpr int kBatch = 10;
  const UniqueFd file(Must(::open(path.c_str(), O_RDONLY)));
  struct stat status {};
  int number = 0;
  Time("getppid", kBatch, [] { ::getppid(); });
  Time("read", kBatch, [&] { Must(static_cast<int>(::pread(file.get(), &number, 1, 0))); });
  Time("ioctl", kBatch, [&] { Must(::ioctl(file.get(), FIONREAD, &number)); });
  Time("stat", kBatch, [&] { Must(::stat(path.c_str(), &status)); });
  Time("open-read", kBatch, [&] { ::close(Must(::open(path.c_str(), O_RDONLY))); });
  Time("open-read-write", kBatch, [&] { ::close(Must(::open(path.c_str(), O_RDWR))); });
}

void Run(std::string_view what, const std::string& path) {
  if (what == "client") return TimeClient(path);
  if (what == "calls") return TimeCalls(path);
  if (what == "arm") return TimeArm(path);
  TimeNxp(path, what == "nxp-invoke");
}

}  // namespace
}  // namespace ethosu

int main(int argc, char** argv) try {
  if (argc != 3) ethosu::Throw(ethosu::InvalidArgument("usage: bench-compat WHAT FILE"));
  ethosu::Run(argv[1], argv[2]);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
