#include "backends/opencl/fusion.h"

#include <algorithm>

namespace ethosu::opencl {
namespace {

// Longer kernels gain little, and take long to build.
constexpr size_t kMaxMembers = 32;
// OpenCL promises 1024 bytes of arguments. The rest are for the two buffers and the head.
constexpr size_t kMaxStageBytes = 768;

constexpr int kNoGroup = -1;

// At most: its own, a table's and its output's addresses, and each input's address and loops.
size_t ArgumentBytes(const Member& member) {
  const auto* stage = std::get_if<Stage>(&member.layer.form);
  if (stage == nullptr) return 0;
  return stage->arguments.bytes().size() + 2 * sizeof(Address) +
         member.layer.inputs.size() * (sizeof(Address) + sizeof(Loops));
}

class Scheduler {
 public:
  Scheduler(const Subgraph& part, bool fusion) : part_(part), fusion_(fusion) {}

  Result<Schedule> Run() {
    for (const PreparedNode* prepared : part_.nodes) {
      ETHOSU_ASSIGN(Layer layer, Lower(*prepared, part_.tensors));
      if (std::holds_alternative<Alias>(layer.form)) {
        schedule_.origins.emplace(prepared->node.outputs[0], schedule_.Origin(layer.inputs[0]));
      } else {
        Add({&prepared->node, std::move(layer)});
      }
    }
    for (const TensorId id : part_.outputs) schedule_.stored.insert(schedule_.Origin(id));
    return std::move(schedule_);
  }

 private:
  int Elements(TensorId id) const { return part_.tensors[id].type.element_count(); }

  int MakerOf(TensorId id) const {
    const auto found = makers_.find(schedule_.Origin(id));
    return found == makers_.end() ? kNoGroup : found->second;
  }

  void Add(Member member) {
    int group = GroupToJoin(member);
    if (group == kNoGroup) {
      group = static_cast<int>(schedule_.groups.size());
      schedule_.groups.emplace_back();
    }
    for (const TensorId id : member.layer.inputs) {
      if (MakerOf(id) != group) schedule_.stored.insert(schedule_.Origin(id));
    }
    for (const TensorId id : member.node->outputs) makers_[id] = group;
    schedule_.groups[group].members.push_back(std::move(member));
  }

  // A stage can run as early as the last of its inputs is made, so it goes to that group. Failing
  // that it joins a chain just before it, since a later stage is likely to read from both.
  int GroupToJoin(const Member& member) const {
    if (!fusion_ || schedule_.groups.empty() || !std::holds_alternative<Stage>(member.layer.form))
      return kNoGroup;
    int latest = kNoGroup;
    for (const TensorId id : member.layer.inputs) latest = std::max(latest, MakerOf(id));
    if (latest != kNoGroup && CanJoin(member, latest)) return latest;
    const int last = static_cast<int>(schedule_.groups.size()) - 1;
    const bool is_chain =
        std::holds_alternative<Stage>(schedule_.groups[last].members[0].layer.form);
    return is_chain && CanJoin(member, last) ? last : kNoGroup;
  }

  bool CanJoin(const Member& member, int index) const {
    const std::vector<Member>& members = schedule_.groups[index].members;
    if (std::holds_alternative<Standalone>(members[0].layer.form)) return false;
    const int elements = Elements(members[0].node->outputs[0]);
    // An alias may cut its origin into narrower elements.
    const auto is_recut = [&](TensorId id) {
      return MakerOf(id) == index && Elements(id) != elements;
    };
    size_t bytes = ArgumentBytes(member);
    for (const Member& earlier : members) bytes += ArgumentBytes(earlier);
    return Elements(member.node->outputs[0]) == elements &&
           std::ranges::none_of(member.layer.inputs, is_recut) && members.size() < kMaxMembers &&
           bytes <= kMaxStageBytes;
  }

  const Subgraph& part_;
  const bool fusion_;
  Schedule schedule_;
  std::unordered_map<TensorId, int> makers_;
};

}  // namespace

Result<Schedule> MakeSchedule(const Subgraph& part, bool fusion) {
  return Scheduler(part, fusion).Run();
}

}  // namespace ethosu::opencl
