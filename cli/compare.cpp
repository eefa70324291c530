// ethosu-cli compare: two backends, or a compiled model and its source, tensor by tensor.
#include <random>

#include "cli/command.h"
#include "cli/divergence.h"
#include "cli/model_flags.h"
#include "cli/output.h"
#include "client/failure.h"
#include "common/file.h"
#include "graph/tflite/reader.h"

namespace ethosu::cli {
namespace {

// What is printed of a divergence.
struct Finding {
  const Divergence& where;
  const Node& node;
  const Tensor& tensor;
  const std::string& input;

  Finding(const Divergence& divergence, const Comparison& comparison)
      : where(divergence),
        node(comparison.subject.graph().nodes[where.position]),
        tensor(comparison.subject.graph().tensors[where.tensor]),
        input(comparison.samples[where.sample].part) {}

  DataType type() const { return static_cast<DataType>(tensor.type.dtype); }
};

Json ToJson(const Finding& finding) {
  const TensorDifference& difference = finding.where.difference;
  return Json::Object({{"input", finding.input},
                       {"tensor", finding.where.tensor},
                       {"name", finding.tensor.name},
                       {"type", name_of(finding.type())},
                       {"shape", finding.where.shape},
                       {"operator", finding.node.index},
                       {"op", finding.node.op},
                       {"backend", finding.where.backend},
                       {"only_when_fused", finding.where.only_when_fused},
                       {"values", difference.values},
                       {"expected_values", difference.expected_values},
                       {"differing", difference.differing},
                       {"largest", difference.largest},
                       {"index", difference.index},
                       {"value", difference.value},
                       {"expected", difference.expected}});
}

void Print(const Finding& finding, bool outputs_differ) {
  const Divergence& where = finding.where;
  const TensorDifference& difference = where.difference;
  PrintLine("The first tensor that differs is {}, '{}' ({})", where.tensor, finding.tensor.name,
            TypeText(finding.type(), where.shape));
  Table rows = {
      {"made by", fmt::format("operator {} ({}) {}", finding.node.index, finding.node.op,
                              where.backend.empty() ? "at load" : "on " + where.backend)}};
  if (where.only_when_fused) rows.push_back({"only when", "it is fused with operators before it"});
  rows.push_back({"input", finding.input});
  if (difference.values != difference.expected_values) {
    rows.push_back(
        {"size", fmt::format("{} values, not {}", difference.values, difference.expected_values)});
  } else {
    rows.push_back({"values", fmt::format("{} of {} differ, by up to {:g}", difference.differing,
                                          difference.values, difference.largest)});
    rows.push_back({"the first", fmt::format("element {} is {:.9g}, not {:.9g}", difference.index,
                                             difference.value, difference.expected)});
  }
  rows.push_back({"outputs", outputs_differ ? "differ" : "agree all the same"});
  PrintTable(rows);
}

class CompareCommand final : public Command {
 public:
  std::vector<Flag> flags() override {
    std::vector<Flag> all = {
        {.names = "--against",
         .value = &against_,
         .help = "The backends that give the expected values (default: ref)",
         .placeholder = "LIST",
         .commas = true},
        {"--source", &source_, "Run this for the expected values: the file that Vela compiled",
         "FILE"},
        {"-i,--input", &inputs_, "Inputs, as for run (default: random ones)", "FILE"},
        {.names = "--count",
         .value = &count_,
         .help = "How many random inputs",
         .placeholder = "N",
         .min = 1,
         .max = 1000},
        {"--seed", &seed_, "For the random inputs", "N"},
        {"--tolerance", &tolerance_, "How far apart float tensors may be, relative to their norm",
         "X"}};
    const std::vector<Flag> more = sample_options_.flags();
    all.insert(all.end(), more.begin(), more.end());
    return model_.With(all);
  }

  int Run(const Context& context) override {
    const ProbedModel subject(model_.path(), model_.Read(), model_.options());
    const ProbedModel reference = MakeReference();
    const Device device(context.device);
    const NetworkInfo ours = subject.Load(device, subject.graph().outputs).info();
    const NetworkInfo theirs = reference.Load(device, reference.graph().outputs).info();
    const std::vector<Sample> samples =
        inputs_.empty() ? MakeRandom(ours.inputs) : Read(ours.inputs);
    if (!context.json) {
      PrintLine("Checking {} ({})", model_.path(), PlacementText(ours));
      PrintLine(" against {} ({})", source_.empty() ? "itself" : source_, PlacementText(theirs));
      Flush();
    }

    const Comparison comparison{device, subject, reference, !source_.empty(), samples, tolerance_};
    const Verdict verdict = Compare(comparison);
    if (context.json) {
      PrintJson(Json::Object(
          {{"same", !verdict.first},
           {"placement", PlacementJson(ours)},
           {"against", PlacementJson(theirs)},
           {"inferences", samples.size()},
           {"tensors", verdict.tensors},
           {"outputs_differ", verdict.outputs_differ},
           {"first", verdict.first ? ToJson(Finding(*verdict.first, comparison)) : Json()}}));
    } else if (verdict.first) {
      Print(Finding(*verdict.first, comparison), verdict.outputs_differ);
    } else {
      PrintLine("No difference in {} tensor(s), over {} inference(s)", verdict.tensors,
                samples.size());
    }
    return verdict.first ? 1 : 0;
  }

 private:
  ProbedModel MakeReference() {
    LoadOptions options = model_.options();
    options.backends = against_.empty() ? Flag::Words{"ref"} : against_;
    options.require_npu = false;
    if (source_.empty()) return {model_.path(), model_.Read(), options};
    return {source_, Check(ReadFile(source_, kMaxModelBytes)), options};
  }

  std::vector<Sample> MakeRandom(const std::vector<TensorInfo>& tensors) const {
    std::mt19937 random(seed_);
    std::vector<Sample> samples(count_);
    for (size_t i = 0; i < samples.size(); ++i) {
      samples[i].part = fmt::format("random input {} of seed {}", i, seed_);
      for (const TensorInfo& tensor : tensors)
        samples[i].inputs.push_back(RandomValues(tensor, random));
    }
    return samples;
  }

  std::vector<Sample> Read(const std::vector<TensorInfo>& tensors) const {
    std::vector<Sample> all;
    for (const std::string& path : ExpandFolders(inputs_)) {
      const SharedBytes file = Check(ReadFile(path, kMaxTensorBytes));
      About(path, [&] {
        const Samples samples = ReadSamples(path, {file.span(), tensors, sample_options_});
        for (size_t i = 0; i < samples.count; ++i)
          all.emplace_back(samples.make(i)).part.insert(0, path);
      });
    }
    if (all.empty()) Throw(InvalidArgument("the inputs hold no samples"));
    return all;
  }

  ModelFlags model_;
  SampleOptions sample_options_;
  Flag::Words against_;
  std::string source_;
  Flag::Words inputs_;
  int64_t count_ = 3;
  int64_t seed_ = 1;
  double tolerance_ = 3e-4;
};

}  // namespace

std::unique_ptr<Command> MakeCompare() { return std::make_unique<CompareCommand>(); }

}  // namespace ethosu::cli
