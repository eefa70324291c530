// ethosu-cli run: one inference for each input, in order, on one network.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "cli/answer.h"
#include "cli/command.h"
#include "cli/drawing.h"
#include "cli/inputs/samples.h"
#include "cli/model_flags.h"
#include "cli/output.h"
#include "cli/progress_bar.h"
#include "client/failure.h"
#include "common/file.h"
#include "common/tensor_type.h"
#include "ethosu/inference.h"

namespace ethosu::cli {
namespace {

using namespace std::chrono_literals;

// How long after the deadline the daemon's verdict may come, since an NPU job cannot be stopped.
constexpr auto kGrace = 10s;
constexpr uint32_t kPmuSlots = 8;

struct RunFlags {
  ModelFlags model;
  SampleOptions samples;
  AnswerOptions answers;
  PriorityFlag priority;
  Flag::Words inputs;
  std::string output_stem;
  std::string node;
  int64_t timeout_ns = std::chrono::nanoseconds(60s).count();
  Flag::Pairs pmu;
  bool cycles = false;
  bool hex = false;
  bool reset = false;
};

InferenceOptions ToOptions(const RunFlags& flags) {
  InferenceOptions options{.priority = flags.priority.value(), .count_cycles = flags.cycles};
  if (flags.timeout_ns > 0) options.deadline = std::chrono::nanoseconds(flags.timeout_ns);
  for (const auto& [slot, event] : flags.pmu) {
    if (slot >= kPmuSlots) Throw(InvalidArgument("--pmu's slot must be below {}", kPmuSlots));
    options.pmu_events.resize(std::max<size_t>(options.pmu_events.size(), slot + 1));
    options.pmu_events[slot] = event;
  }
  return options;
}

void CheckNode(const std::string& wanted, const Device& device) {
  if (wanted.empty()) return;
  const std::string node = device.capabilities().npu.node;
  if (node == wanted) return;
  Throw(FailedPrecondition("the daemon at {} has {}, not {}; --server chooses another daemon",
                           device.server(), node.empty() ? "no NPU" : node, wanted));
}

class Runner {
 public:
  Runner(const RunFlags& flags, Network network, bool json)
      : flags_(flags),
        options_(ToOptions(flags)),
        network_(std::move(network)),
        reader_(flags.answers, network_.outputs(), flags.model.Labels(network_)),
        json_(json) {}

  // A file that cannot be used does not stop the others, unless later results would depend on it.
  bool RunFiles(const std::vector<std::string>& paths) {
    if (!flags_.answers.drawing_path.empty()) drawings_.emplace(flags_.answers.drawing_path, paths);
    const ProgressBar progress(paths.size());
    bool all_ran = true;
    for (size_t i = 0; i < paths.size(); ++i) {
      progress.Show(i);
      const size_t first = next_number_;
      try {
        RunFile(paths[i]);
      } catch (const Error& error) {
        ReportFailure(error, json_);
        all_ran = false;
        if (error.code() == ErrorCode::kUnavailable) return false;
        if (network_.info().stateful && !flags_.reset) return false;
        next_number_ = std::max(next_number_, first + 1);
      }
    }
    return all_ran;
  }

 private:
  void RunFile(const std::string& path) {
    const SharedBytes file = Check(ReadFile(path, kMaxTensorBytes));
    About(path, [&] {
      if (flags_.reset) network_.reset();
      const Samples samples = ReadSamples(path, {file.span(), network_.inputs(), flags_.samples});
      const size_t first = std::exchange(next_number_, next_number_ + samples.count);
      for (size_t i = 0; i < samples.count; ++i) {
        const Answer answer = RunSample(path, samples.make(i), first + i);
        if (drawings_) drawings_->Write(path, file.span(), answer);
      }
    });
  }

  Answer RunSample(const std::string& path, const Sample& sample, size_t number) {
    const Inference inference(network_, {sample.inputs.begin(), sample.inputs.end()}, options_);
    if (options_.deadline && !inference.wait(*options_.deadline + kGrace)) {
      Throw(Unavailable("the daemon has stopped answering"));
    }
    const InferenceReport report = inference.report();
    std::vector<OutputTensor> outputs;
    Bytes all;
    for (size_t i = 0; i < network_.outputs().size(); ++i) {
      outputs.push_back(inference.output(i));
      all.insert(all.end(), outputs[i].bytes.begin(), outputs[i].bytes.end());
    }
    if (!flags_.output_stem.empty()) {
      Check(WriteFile(fmt::format("{}.{}", flags_.output_stem, number), all));
    }
    Answer answer = reader_.Read(outputs, sample.picture);
    if (json_) {
      PrintJson(ToJson(path + sample.part, number, answer, report, all));
    } else {
      Print(path + sample.part, answer, report, all);
    }
    Flush();
    return answer;
  }

  static std::string Hex(const Bytes& bytes, std::string_view separator) {
    const auto* first = reinterpret_cast<const uint8_t*>(bytes.data());
    return fmt::format("{:02x}", fmt::join(first, first + bytes.size(), separator));
  }

  void Print(const std::string& name, const Answer& answer, const InferenceReport& report,
             const Bytes& all) const {
    PrintLine("{}: {:.3f} ms on {}", name, report.compute_time.count() / 1e6,
              report.backends.empty() ? "no backend" : Join(report.backends));
    answer.Print();
    // These lines are inference_runner's.
    if (flags_.hex) PrintLine("OFM data: {}", Hex(all, " "));
    if (!flags_.pmu.empty()) PrintLine("PMUs : [ {} ]", fmt::join(report.pmu_counts, " "));
    if (flags_.cycles) PrintLine("Cycle counter: {}", report.cycles);
  }

  Json ToJson(const std::string& name, size_t number, const Answer& answer,
              const InferenceReport& report, const Bytes& all) const {
    Json object = Json::Object({{"input", name},
                                {"inference", number},
                                {"backends", report.backends},
                                {"queue_us", report.queue_time.count() / 1e3},
                                {"copy_us", report.copy_time.count() / 1e3},
                                {"compute_us", report.compute_time.count() / 1e3}});
    answer.AddTo(object);
    if (flags_.hex) object.Set("hex", Hex(all, ""));
    if (!flags_.pmu.empty()) object.Set("pmu_counts", report.pmu_counts);
    if (flags_.cycles) object.Set("cycles", report.cycles);
    return object;
  }

  const RunFlags& flags_;
  const InferenceOptions options_;
  const Network network_;
  const AnswerReader reader_;
  const bool json_;
  std::optional<Drawings> drawings_;
  size_t next_number_ = 0;
};

class RunCommand final : public Command {
 public:
  std::vector<Flag> flags() override {
    std::vector<Flag> all = {
        {.names = "-i,--input,--ifm",
         .value = &flags_.inputs,
         .help = "A picture, sound, .npy, .npz or raw file, or a folder of them; may be repeated",
         .placeholder = "FILE",
         .required = true},
        {"-o,--output,--ofm", &flags_.output_stem,
         "Write all outputs' bytes of inference k to OUT.k", "OUT"},
        {.names = "-t,--timeout",
         .value = &flags_.timeout_ns,
         .help = "The deadline of each inference, in nanoseconds; 0 or -1 for none",
         .placeholder = "NS",
         .min = -1,
         .max = INT64_MAX / 2},
        {"-p,--hex", &flags_.hex, "Print the outputs' bytes"},
        {"-P,--pmu", &flags_.pmu, "Count an event of the NPU's PMU; may be repeated", "SLOT EVENT"},
        {"-C,--cycles", &flags_.cycles, "Count the NPU's cycles"},
        {"-d,--dev", &flags_.node, "Fail unless this is the daemon's NPU, as /dev/ethosu0", "PATH"},
        {"--reset", &flags_.reset, "Reset the model's state before each file"},
        flags_.priority.flag()};
    for (const std::vector<Flag>& more : {flags_.answers.flags(), flags_.samples.flags()}) {
      all.insert(all.end(), more.begin(), more.end());
    }
    return flags_.model.With(all);
  }

  int Run(const Context& context) override {
    const std::vector<std::string> paths = ExpandFolders(flags_.inputs);
    const Device device(context.device);
    CheckNode(flags_.node, device);
    Runner runner(flags_, flags_.model.Load(device), context.json);
    return runner.RunFiles(paths) ? 0 : 1;
  }

 private:
  RunFlags flags_;
};

}  // namespace

std::unique_ptr<Command> MakeRun() { return std::make_unique<RunCommand>(); }

}  // namespace ethosu::cli
