// Showing every tensor finds a faulty operator, but keeps backends from fusing. So the graph before
// that is also cut short at points chosen by bisection, showing only what crosses the cut.
#include "cli/divergence.h"

#include <algorithm>
#include <map>

#include "cli/output.h"
#include "client/failure.h"
#include "ethosu/inference.h"

namespace ethosu::cli {
namespace {

// What one load shows at most, to stay well inside quotas and the size of a message.
constexpr size_t kMostTensors = 512;
constexpr size_t kMostBytes = size_t{16} << 20;

// A tensor that both models have.
struct Pair {
  TensorId subject = kNoTensor;
  TensorId reference = kNoTensor;
  // The positions of the subject's nodes that write it and that read it last. An output is read
  // after them all.
  size_t written = 0;
  size_t last_read = 0;
};
using Pairs = std::vector<Pair>;

// The reference's results by name. A name that several have stands for none.
std::map<std::string, TensorId> ResultsByName(const ProbedModel& model) {
  std::map<std::string, TensorId> results;
  for (const Node& node : model.graph().nodes) {
    for (const TensorId id : node.outputs) {
      if (!model.CanShow(id)) continue;
      const auto [entry, added] = results.emplace(model.graph().tensors[id].name, id);
      if (!added) entry->second = kNoTensor;
    }
  }
  return results;
}

// For each of the subject's tensors, the reference's that is the same, or kNoTensor.
std::vector<TensorId> FindPartners(const Comparison& comparison) {
  const Graph& graph = comparison.subject.graph();
  const Graph& other = comparison.reference.graph();
  const std::map<std::string, TensorId> named = ResultsByName(comparison.reference);
  std::vector<TensorId> partners(graph.tensors.size(), kNoTensor);
  for (TensorId id = 0; id < std::ssize(partners); ++id) {
    if (!comparison.subject.CanShow(id)) continue;
    const auto found = named.find(graph.tensors[id].name);
    if (!comparison.by_name) {
      partners[id] = id;
    } else if (found != named.end() && found->second != kNoTensor &&
               other.tensors[found->second].type == graph.tensors[id].type) {
      partners[id] = found->second;
    }
  }
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    TensorId& partner = partners[graph.outputs[i]];
    if (std::ranges::count(other.outputs, partner) == 0) partner = other.outputs[i];
  }
  return partners;
}

// In the order of execution.
Pairs FindPairs(const Comparison& comparison) {
  const Graph& graph = comparison.subject.graph();
  std::vector<size_t> last_read(graph.tensors.size());
  for (size_t position = 0; position < graph.nodes.size(); ++position) {
    for (const TensorId id : graph.nodes[position].inputs) {
      if (id != kNoTensor) last_read[id] = position;
    }
  }
  for (const TensorId id : graph.outputs) last_read[id] = graph.nodes.size();

  const std::vector<TensorId> partners = FindPartners(comparison);
  Pairs pairs;
  for (size_t position = 0; position < graph.nodes.size(); ++position) {
    for (const TensorId id : graph.nodes[position].outputs) {
      if (partners[id] != kNoTensor) pairs.push_back({id, partners[id], position, last_read[id]});
    }
  }
  return pairs;
}

// Vela may give a tensor another shape, so only types and sizes count.
std::string Ports(const Graph& graph) {
  std::vector<std::string> inputs;
  inputs.reserve(graph.inputs.size());
  for (const TensorId id : graph.inputs) {
    const TensorType& type = graph.tensors[id].type;
    inputs.push_back(
        fmt::format("{}[{}]", NameOf(type.dtype), type.byte_size() / SizeOf(type.dtype)));
  }
  return fmt::format("takes {} and gives {} output(s)", Join(inputs), graph.outputs.size());
}

class Search {
 public:
  explicit Search(const Comparison& comparison)
      : comparison_(comparison),
        graph_(comparison.subject.graph()),
        pairs_(FindPairs(comparison)),
        sample_count_(comparison.samples.size()) {}

  Verdict Run() {
    const std::optional<Divergence> at_outputs = Probe(Crossing(graph_.nodes.size()));
    const std::optional<Divergence> alone = FirstWhenAllAreShown();
    const size_t cut = alone ? alone->position : graph_.nodes.size();
    const std::optional<Divergence> fused = alone ? Probe(Crossing(cut)) : at_outputs;
    return {pairs_.size(), at_outputs.has_value(), fused ? Bisect(cut, *fused) : alone};
  }

 private:
  // What the nodes before `cut` make for those from it on, and for the client.
  Pairs Crossing(size_t cut) const {
    Pairs crossing = pairs_;
    std::erase_if(crossing,
                  [&](const Pair& pair) { return pair.written >= cut || pair.last_read < cut; });
    return crossing;
  }

  std::optional<Divergence> FirstWhenAllAreShown() {
    std::optional<Divergence> first;
    for (auto next = pairs_.begin(); next != pairs_.end() && sample_count_ > 0;) {
      Pairs batch;
      for (size_t bytes = 0;
           next != pairs_.end() && batch.size() < kMostTensors && bytes < kMostBytes; ++next) {
        batch.push_back(*next);
        bytes += graph_.tensors[next->subject].type.byte_size();
      }
      // State can carry a late tensor's fault into the next inference's early ones, so a later
      // tensor still comes first if it differs in an earlier sample.
      if (std::optional<Divergence> found = Probe(batch)) {
        sample_count_ = found->sample;
        first = std::move(found);
      }
    }
    if (first) sample_count_ = first->sample + 1;
    return first;
  }

  // `found` is what differs at the cut `high`.
  Divergence Bisect(size_t high, Divergence found) const {
    for (size_t low = 0; low + 1 < high;) {
      const size_t middle = (low + high) / 2;
      std::optional<Divergence> earlier = Probe(Crossing(middle));
      (earlier ? high : low) = middle;
      if (earlier) found = std::move(*earlier);
    }
    found.only_when_fused = true;
    return found;
  }

  // Runs both models with these tensors as their outputs.
  std::optional<Divergence> Probe(const Pairs& pairs) const {
    if (pairs.empty()) return std::nullopt;
    const auto load = [&](const ProbedModel& model, TensorId Pair::*side) {
      std::vector<TensorId> outputs(pairs.size());
      std::ranges::transform(pairs, outputs.begin(), side);
      return model.Load(comparison_.device, outputs);
    };
    const Network subject = load(comparison_.subject, &Pair::subject);
    const Network reference = load(comparison_.reference, &Pair::reference);
    for (size_t sample = 0; sample < sample_count_; ++sample) {
      const std::vector<Bytes>& bytes = comparison_.samples[sample].inputs;
      const std::vector<Input> inputs(bytes.begin(), bytes.end());
      const Inference ours(subject, inputs);
      const Inference theirs(reference, inputs);
      for (size_t i = 0; i < pairs.size(); ++i) {
        const std::optional<TensorDifference> difference =
            Differ(subject.outputs()[i], ours.output(i), reference.outputs()[i], theirs.output(i),
                   comparison_.tolerance);
        if (!difference) continue;
        return Divergence{.sample = sample,
                          .position = pairs[i].written,
                          .tensor = pairs[i].subject,
                          .shape = ours.output(i).shape,
                          .difference = *difference,
                          .backend = BackendAt(pairs[i].written, subject.info())};
      }
    }
    return std::nullopt;
  }

  std::string BackendAt(size_t position, const NetworkInfo& network) const {
    const Node& node = graph_.nodes[position];
    const auto found = std::ranges::find_if(network.placement, [&](const OperatorPlacement& place) {
      return std::cmp_equal(place.subgraph, node.graph) && std::cmp_equal(place.index, node.index);
    });
    return found == network.placement.end() ? "" : found->backend;
  }

  const Comparison& comparison_;
  const Graph& graph_;
  const Pairs pairs_;
  size_t sample_count_;  // Those that can still show an earlier divergence.
};

}  // namespace

Verdict Compare(const Comparison& comparison) {
  const std::string ours = Ports(comparison.subject.graph());
  const std::string theirs = Ports(comparison.reference.graph());
  if (ours != theirs) Throw(InvalidArgument("the model {}, and its source {}", ours, theirs));
  return Search(comparison).Run();
}

}  // namespace ethosu::cli
