// bench-transport ADDRESS MODEL SECONDS PAUSE_US [grpc] [arrays] [poll] [no-spin]
//
// Runs inferences through the library, and prints what each took beyond the daemon's compute time.
// It prints a line once it is warm, and starts when its input ends.
#include <fmt/core.h>
#include <poll.h>

#include <algorithm>
#include <cstdio>
#include <set>
#include <thread>

#include "ethosu/client.h"

namespace ethosu::bench {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Words = std::set<std::string>;

DeviceOptions OptionsFor(const std::string& address, const Words& words) {
  DeviceOptions options{address,
                        words.contains("grpc") ? Transport::kGrpc : Transport::kSharedMemory};
  if (words.contains("no-spin")) options.spin = 0us;
  return options;
}

class Subject {
 public:
  Subject(const Device& device, const std::string& model, const Words& words)
      : network_(Network::from_file(device, model)), polls_(words.contains("poll")) {
    for (const TensorInfo& tensor : network_.inputs()) {
      if (words.contains("arrays")) {
        inputs_.emplace_back(arrays_.emplace_back(tensor.byte_size, 1));
      } else {
        inputs_.emplace_back(Mapped(device, tensor));
      }
    }
    if (words.contains("arrays")) return;
    for (const TensorInfo& tensor : network_.outputs())
      outputs_.emplace_back(Mapped(device, tensor));
  }

  // Returns the wait beyond the compute time.
  Clock::duration Run() const {
    const Clock::time_point start = Clock::now();
    const Inference inference(network_, inputs_, outputs_);
    if (pollfd end{polls_ ? inference.fd() : -1, POLLIN}; polls_) ::poll(&end, 1, -1);
    inference.wait();
    const Clock::duration wait = Clock::now() - start;
    return wait - inference.report().compute_time;
  }

 private:
  static Buffer Mapped(const Device& device, const TensorInfo& tensor) {
    Buffer buffer(device, tensor.byte_size, Memory::kHost);
    std::ranges::fill(buffer.data(), std::byte{1});
    return buffer;
  }

  const Network network_;
  const bool polls_;
  std::vector<std::vector<uint8_t>> arrays_;
  std::vector<Input> inputs_;
  std::vector<BufferSlice> outputs_;
};

void Measure(const Subject& subject, std::chrono::duration<double> seconds,
             std::chrono::microseconds pause) {
  for (int run = 0; run < 10; ++run) subject.Run();
  std::puts("ready");
  std::fflush(stdout);
  while (std::getchar() != EOF) continue;

  std::vector<double> added;
  const Clock::time_point start = Clock::now();
  do {
    std::this_thread::sleep_for(pause);
    added.push_back(subject.Run() / 1.0us);
  } while (Clock::now() - start < seconds);
  const double rate = added.size() / ((Clock::now() - start) / 1.0s);
  std::ranges::sort(added);
  fmt::print("{{\"added_p50_us\": {:.2f}, \"added_p99_us\": {:.2f}, \"per_second\": {:.0f}}}\n",
             added[added.size() / 2], added[added.size() * 99 / 100], rate);
}

}  // namespace
}  // namespace ethosu::bench

int main(int argc, char** argv) try {
  using namespace ethosu::bench;
  if (argc < 5)
    throw std::invalid_argument("usage: bench-transport ADDRESS MODEL SECONDS PAUSE_US");
  const Words words(argv + 5, argv + argc);
  Measure(Subject(ethosu::Device(OptionsFor(argv[1], words)), argv[2], words),
          std::chrono::duration<double>(std::stod(argv[3])),
          std::chrono::microseconds(std::stoi(argv[4])));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
