#include "backends/opencl/generator.h"

#include <fmt/format.h>

#include "backends/opencl/sources.h"
#include "common/integer_math.h"

namespace ethosu::opencl {
namespace {

// What a stage, or a kernel's start and end, cost for a quad, in multiply-adds.
constexpr int64_t kQuadWork = 64;

GeneratedKernel Assemble(Kernel kernel, std::string_view finish, const DeviceTraits& device) {
  kernel.Define("GROUP_BITS", device.group_bits);

  kernel.arguments.Add("items", kernel.items);
  return {fmt::format("{}{}{}{}{}{}{}", kernel.macros, source::common, source::stages,
                      kernel.arguments.Declaration(), finish, kernel.needs_head ? source::head : "",
                      kernel.body),
          kernel.arguments.bytes(),
          RoundUp(static_cast<size_t>(kernel.items) << kernel.slice_bits, device.group_size()),
          (kernel.item_work >> kernel.slice_bits) + kQuadWork};
}

Site SiteOf(const Member& member, const Surroundings& around) {
  Site site{around.device, around.constants};
  for (const TensorId id : member.layer.inputs)
    site.inputs.push_back(around.addresses.at(around.schedule.Origin(id)));
  return site;
}

// Writes the function `finish`, which takes a quad through all of a group's stages in registers.
class Fuser {
 public:
  explicit Fuser(const Surroundings& around) : around_(around) {}

  Result<GeneratedKernel> Run(const Group& group) {
    ETHOSU_TRY(Start(group.members[0]));
    for (const Member& member : group.members) {
      if (const auto* stage = std::get_if<Stage>(&member.layer.form))
        ETHOSU_TRY(AddStage(member, *stage));
    }
    // Stores come last, since the compiler cannot move a load ahead of one.
    for (const Member& member : group.members) Store(member.node->outputs[0]);
    const std::string finish = fmt::format(
        "INLINE void finish(PARAMETERS, int at, int lanes{}) {{\n{}}}\n", head_result_, lines_);
    return Assemble(std::move(kernel_), finish, around_.device);
  }

 private:
  const TensorType& type(TensorId id) const { return around_.tensors[id].type; }
  std::string_view ElementOf(TensorId id) const {
    return type(id).dtype == DType::kFloat32 ? "float" : "uchar";
  }
  // Names count from 0 in each kernel, so that like groups have the same source.
  std::string NewName() { return fmt::format("v{}", names_++); }

  Status Start(const Member& first) {
    const TensorId output = first.node->outputs[0];
    if (const auto* head = std::get_if<Head>(&first.layer.form)) {
      ETHOSU_ASSIGN(kernel_, head->make(SiteOf(first, around_)));
      head_result_ = fmt::format(", {}4 {}", ElementOf(output), quads_[output] = NewName());
    } else {
      const int elements = type(output).element_count();
      kernel_ = {.body = source::chain, .items = DivideUp(elements, 4)};
      kernel_.arguments.Add("elements", elements);
    }
    return {};
  }

  Status AddStage(const Member& member, const Stage& stage) {
    const TensorId output = member.node->outputs[0];
    std::array<std::string, 2> operands;
    for (size_t index = 0; index < member.layer.inputs.size(); ++index) {
      ETHOSU_ASSIGN(operands[index], Read(member.layer.inputs[index], type(output)));
    }
    const std::string name = quads_[output] = NewName();
    kernel_.arguments.AddAll(stage.arguments, name + "_");
    if (stage.table) {
      ETHOSU_ASSIGN(const Address table, stage.table(around_.constants));
      kernel_.arguments.Add(name + "_table", table);
    }
    Declare(output, name,
            fmt::format(fmt::runtime(stage.expression), fmt::arg("a", operands[0]),
                        fmt::arg("b", operands[1]), fmt::arg("p", "p." + name + "_"),
                        fmt::arg("table", "p." + name + "_table")));
    kernel_.item_work += kQuadWork;
    return {};
  }

  // The name of the quad of `id` that belongs to the current quad of `output`.
  Result<std::string> Read(TensorId id, const TensorType& output) {
    const TensorId origin = around_.schedule.Origin(id);
    const bool dense = type(id).element_count() == output.element_count();
    if (const auto held = quads_.find(origin); held != quads_.end() && dense) return held->second;
    std::string name = NewName();
    const std::optional<SharedBytes>& constant = around_.tensors[origin].value;
    if (constant && type(id).element_count() == 1 && type(id).dtype == DType::kFloat32) {
      kernel_.arguments.Add(name, constant->As<float>()[0]);
      Declare(id, name, "p." + name);
      return name;
    }
    Loops loops;
    if (dense) {
      quads_[origin] = name;
    } else {
      const auto nest = kernels::LoopNest::Broadcast(output.shape, {&type(id).shape, 1});
      ETHOSU_ASSIGN(loops, around_.constants.AddLoops(LoopsOf(nest)));
    }
    kernel_.arguments.Add(name, around_.addresses.at(origin)).Add(name + "_loops", loops);
    Declare(id, name,
            fmt::format("broadcast_{0}(SOURCE({0}, p.{1}), constants, p.{1}_loops, at, lanes)",
                        ElementOf(id), name));
    return name;
  }

  void Declare(TensorId id, std::string_view name, std::string_view value) {
    lines_ += fmt::format("  const {}4 {} = {};\n", ElementOf(id), name, value);
  }

  void Store(TensorId id) {
    if (!around_.schedule.stored.contains(id)) return;
    kernel_.arguments.Add(quads_[id] + "_target", around_.addresses.at(id));
    lines_ += fmt::format("  store_{0}(TARGET({0}, p.{1}_target), at, lanes, {1});\n",
                          ElementOf(id), quads_[id]);
  }

  const Surroundings& around_;
  Kernel kernel_;
  std::unordered_map<TensorId, std::string> quads_;  // The tensors that are in registers.
  int names_ = 0;
  std::string head_result_;  // The declaration of a further parameter.
  std::string lines_;
};

}  // namespace

Result<std::vector<GeneratedKernel>> Generate(const Group& group, const Surroundings& around) {
  std::vector<GeneratedKernel> generated;
  const Member& first = group.members[0];
  if (const auto* standalone = std::get_if<Standalone>(&first.layer.form)) {
    Site site = SiteOf(first, around);
    for (const TensorId id : first.node->outputs) site.outputs.push_back(around.addresses.at(id));
    ETHOSU_ASSIGN(std::vector<Kernel> kernels, standalone->make(site));
    for (Kernel& kernel : kernels)
      generated.push_back(Assemble(std::move(kernel), "", around.device));
  } else {
    ETHOSU_ASSIGN(generated.emplace_back(), Fuser(around).Run(group));
  }
  return generated;
}

}  // namespace ethosu::opencl
