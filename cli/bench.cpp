// ethosu-cli bench: times back-to-back inferences on seeded random inputs.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <numeric>
#include <random>

#include "cli/command.h"
#include "cli/model_flags.h"
#include "cli/output.h"
#include "cli/values.h"
#include "common/integer_math.h"
#include "ethosu/inference.h"

namespace ethosu::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kWarmUpTime = 50ms;
constexpr auto kDefaultTime = 1s;
constexpr size_t kDefaultLeastCount = 10;
constexpr size_t kMostProfiledRuns = 200;

// Durations in microseconds.
class Times {
 public:
  void Add(std::chrono::nanoseconds time) { values_.push_back(time.count() / 1e3); }
  size_t count() const { return values_.size(); }
  double Sum() const { return std::reduce(values_.begin(), values_.end()); }

  // By nearest rank.
  double Percentile(size_t percent) {
    const size_t rank = std::max<size_t>(DivideUp(count() * percent, 100), 1);
    std::ranges::nth_element(values_, values_.begin() + rank - 1);
    return values_[rank - 1];
  }

 private:
  std::vector<double> values_;
};

// A network with its tensors in one buffer, as a program that cares for speed would keep them.
class Subject {
 public:
  Subject(const Device& device, Network network, uint32_t seed) : network_(std::move(network)) {
    const auto room = [](const TensorInfo& tensor) { return RoundUp(tensor.byte_size, 64); };
    size_t size = 1;
    for (const TensorInfo& tensor : network_.inputs()) size += room(tensor);
    for (const TensorInfo& tensor : network_.outputs()) size += room(tensor);
    const Buffer buffer(device, size, Memory::kHost);

    std::mt19937 random(seed);
    size_t offset = 0;
    for (const TensorInfo& tensor : network_.inputs()) {
      std::ranges::copy(RandomValues(tensor, random), &buffer.data()[offset]);
      inputs_.emplace_back(buffer, std::exchange(offset, offset + room(tensor)));
    }
    // Outputs of unknown size stay with the inference.
    if (std::ranges::count(network_.outputs(), size_t{0}, &TensorInfo::byte_size) > 0) return;
    for (const TensorInfo& tensor : network_.outputs()) {
      outputs_.emplace_back(buffer, std::exchange(offset, offset + room(tensor)));
    }
  }

  const Network& network() const { return network_; }

  Inference Run(const InferenceOptions& options) const {
    Inference inference(network_, inputs_, outputs_, options);
    inference.wait();
    return inference;
  }

 private:
  Network network_;
  std::vector<Input> inputs_;
  std::vector<BufferSlice> outputs_;
};

struct Measurement {
  Times client, queue, copy, compute;
};

// Runs at least `count` inferences, and for at least `duration`.
Measurement Measure(const Subject& subject, const InferenceOptions& options, size_t count,
                    Clock::duration duration) {
  Measurement times;
  for (const auto end = Clock::now() + duration;
       times.client.count() < count || Clock::now() < end;) {
    const auto start = Clock::now();
    const Inference inference = subject.Run(options);
    times.client.Add(Clock::now() - start);
    const InferenceReport report = inference.report();
    times.queue.Add(report.queue_time);
    times.copy.Add(report.copy_time);
    times.compute.Add(report.compute_time);
  }
  return times;
}

using Step = InferenceReport::Step;

// Each step with its median time. Timing the steps slows a run, so this is a pass of its own.
std::vector<Step> Profile(const Subject& subject, InferenceOptions options, size_t count) {
  options.profile = true;
  std::map<std::pair<unsigned, std::string>, std::pair<Step, Times>> seen;
  for (size_t run = 0; run < count; ++run) {
    for (const Step& step : subject.Run(options).report().profile) {
      auto& [first, times] = seen[{step.index, step.operators}];
      first = step;
      times.Add(step.time);
    }
  }
  std::vector<Step> steps;
  for (auto& [key, entry] : seen) {
    steps.push_back(entry.first);
    steps.back().time = std::chrono::nanoseconds(std::llround(entry.second.Percentile(50) * 1e3));
  }
  return steps;
}

void PrintProfile(const std::vector<Step>& steps) {
  std::chrono::nanoseconds total = 1ns;
  for (const Step& step : steps) total += step.time;
  Table rows = {{"index", "operators", "backend", " median us", " share"}};
  for (const Step& step : steps) {
    rows.push_back({fmt::format("{:5}", step.index), step.operators, step.backend,
                    fmt::format("{:10.2f}", step.time.count() / 1e3),
                    fmt::format("{:5.1f}%", 100.0 * step.time.count() / total.count())});
  }
  PrintText("");
  PrintTable(rows);
}

Json ToJson(const Step& step) {
  return Json::Object({{"index", step.index},
                       {"operators", step.operators},
                       {"backend", step.backend},
                       {"p50_us", step.time.count() / 1e3}});
}

Json ToJson(Measurement& times, const Network& network) {
  return Json::Object({{"count", times.client.count()},
                       {"min_us", times.client.Percentile(0)},
                       {"p50_us", times.client.Percentile(50)},
                       {"p90_us", times.client.Percentile(90)},
                       {"p99_us", times.client.Percentile(99)},
                       {"max_us", times.client.Percentile(100)},
                       {"per_second", 1e6 * times.client.count() / times.client.Sum()},
                       {"compute_p50_us", times.compute.Percentile(50)},
                       {"copy_p50_us", times.copy.Percentile(50)},
                       {"queue_p50_us", times.queue.Percentile(50)},
                       {"load_us", network.info().load_time.count() / 1e3},
                       {"arena_bytes", network.info().arena_bytes},
                       {"transport", name_of(network.transport())},
                       {"placement", PlacementJson(network.info())}});
}

void Print(Measurement& times, const Network& network) {
  PrintLine("{} inferences over {}, {:.0f} a second; operators: {}", times.client.count(),
            name_of(network.transport()), 1e6 * times.client.count() / times.client.Sum(),
            PlacementText(network.info()));
  Table rows = {{"microseconds", "       min", "    median", "       p90", "       p99"}};
  const auto add = [&](const char* name, Times& part) {
    rows.push_back({name});
    for (const size_t percent : {0, 50, 90, 99}) {
      rows.back().push_back(fmt::format("{:10.1f}", part.Percentile(percent)));
    }
  };
  add("client waits", times.client);
  add("  in queue", times.queue);
  add("  copying", times.copy);
  add("  computing", times.compute);
  PrintTable(rows);
}

class Bench final : public Command {
 public:
  std::vector<Flag> flags() override {
    return model_.With(
        {{.names = "--count",
          .value = &count_,
          .help = "How many inferences to time (default: as many as fit in a second)",
          .placeholder = "N",
          .min = 1},
         {.names = "--transport",
          .value = &transport_,
          .help = "How inferences reach the daemon",
          .placeholder = "NAME",
          .choices = {"auto", "grpc", "shm"}},
         {"--profile", &profile_, "Also time each operator"},
         {"--seed", &seed_, "For the random inputs", "N"},
         priority_.flag()});
  }

  int Run(const Context& context) override {
    DeviceOptions connection = context.device;
    for (const Transport transport : {Transport::kGrpc, Transport::kSharedMemory}) {
      if (name_of(transport) == transport_) connection.transport = transport;
    }
    const Device device(connection);
    const Subject subject(device, model_.Load(device), seed_);
    const InferenceOptions options{.priority = priority_.value()};

    Measure(subject, options, 2, kWarmUpTime);
    Measurement times = count_ > 0 ? Measure(subject, options, count_, 0s)
                                   : Measure(subject, options, kDefaultLeastCount, kDefaultTime);
    const std::vector<Step> steps =
        Profile(subject, options, profile_ ? std::min(times.client.count(), kMostProfiledRuns) : 0);

    if (context.json) {
      Json result = ToJson(times, subject.network());
      if (profile_) result.Set("profile", Json::Array(steps, [](auto& s) { return ToJson(s); }));
      PrintJson(result);
    } else {
      Print(times, subject.network());
      if (profile_) PrintProfile(steps);
    }
    return 0;
  }

 private:
  ModelFlags model_;
  PriorityFlag priority_;
  int64_t count_ = 0;
  int64_t seed_ = 1;
  std::string transport_ = "auto";
  bool profile_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeBench() { return std::make_unique<Bench>(); }

}  // namespace ethosu::cli
