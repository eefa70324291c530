#include "backends/plugin/plugin_backend.h"

#include <dlfcn.h>

#include <array>
#include <cstring>

#include "backends/plugin/graph_view.h"

namespace ethosu {
namespace {

// Where a plug-in's function explains itself.
class Message {
 public:
  char* data() { return text_.data(); }

  Status StatusOf(EthosuStatus status) const {
    if (status == kEthosuOk) return {};
    const std::string text(text_.data(), strnlen(text_.data(), text_.size()));
    return {status == kEthosuRefused ? Code::kUnimplemented : Code::kInternal,
            text.empty() ? "the plug-in gave no reason" : text};
  }

 private:
  std::array<char, kEthosuMessageSize> text_{};
};

struct Build : EthosuBuild {
  static bool Reserve(EthosuBuild* base, size_t bytes) {
    auto& build = *static_cast<Build*>(base);
    Result<Reservation> charge = build.budget.Reserve(bytes, "a plug-in's workload");
    if (charge.ok()) {
      build.charges.push_back(std::move(*charge));
    } else {
      build.over_quota = charge.status();
    }
    return charge.ok();
  }

  MemoryBudget& budget;
  std::vector<Reservation>& charges;
  Status over_quota;
};

struct PluginRun : EthosuRun {
  static bool ShouldYield(const EthosuRun* run) {
    return static_cast<const PluginRun*>(run)->context.should_yield();
  }

  const RunContext& context;
};

class PluginWorkload final : public Workload {
 public:
  PluginWorkload(const EthosuPlugin& plugin, const Subgraph& part)
      : plugin_(plugin), view_(part.nodes, part.tensors) {
    for (const TensorId id : part.inputs) inputs_.push_back(view_.IndexOf(id));
    for (const TensorId id : part.outputs) outputs_.push_back(view_.IndexOf(id));
  }
  ~PluginWorkload() override {
    if (compiled_) plugin_.destroy(*compiled_);
  }

  Status Compile(MemoryBudget& budget) {
    // A vector would pack its bools.
    const auto bound = std::make_unique<bool[]>(view_.graph().tensor_count);
    for (const int32_t index : inputs_) bound[index] = true;
    for (const int32_t index : outputs_) bound[index] = true;
    Build build{{.bound = bound.get(), .reserve = Build::Reserve}, budget, charges_};
    Message message;
    const Status status = message.StatusOf(plugin_.compile(&view_.graph(), &build, message.data()));
    if (!status.ok()) return build.over_quota.ok() ? status : build.over_quota;
    compiled_ = build.workload;
    scratch_bytes_ = build.scratch_bytes;
    if (scratch_bytes_ > kMaxTensorBytes) {
      return Unsupported("the plug-in wants {} bytes of scratch memory", scratch_bytes_);
    }
    return {};
  }

  size_t scratch_bytes() const override { return scratch_bytes_; }

  Result<std::unique_ptr<Runner>> CreateRunner(MemoryBudget& /*budget*/) const override {
    return std::make_unique<PluginRunner>(*this);
  }

 private:
  class PluginRunner final : public Runner {
   public:
    explicit PluginRunner(const PluginWorkload& workload)
        : workload_(workload), tensors_(workload.view_.graph().tensor_count) {}

    Result<Progress> Run(const WorkloadMemory& memory, RunContext& context) override {
      Bind(workload_.inputs_, memory.inputs);
      Bind(workload_.outputs_, memory.outputs);
      PluginRun run{{.tensors = tensors_.data(),
                     .scratch = memory.scratch,
                     .position = std::exchange(position_, 0),
                     .should_yield = PluginRun::ShouldYield},
                    context};
      Message message;
      const EthosuStatus status = workload_.plugin_.run(*workload_.compiled_, &run, message.data());
      if (status == kEthosuOk) return Progress::kDone;
      if (status != kEthosuYielded) return message.StatusOf(kEthosuFailed);
      position_ = run.position;
      return Progress::kYielded;
    }

    void Abandon() override { position_ = 0; }

   private:
    void Bind(const std::vector<int32_t>& indices, std::span<std::byte* const> memory) {
      for (size_t i = 0; i < indices.size(); ++i) tensors_[indices[i]] = memory[i];
    }

    const PluginWorkload& workload_;
    std::vector<void*> tensors_;
    uint64_t position_ = 0;
  };

  const EthosuPlugin& plugin_;
  GraphView view_;
  std::vector<int32_t> inputs_;
  std::vector<int32_t> outputs_;
  std::vector<Reservation> charges_;
  std::optional<void*> compiled_;
  size_t scratch_bytes_ = 0;
};

class PluginBackend final : public Backend {
 public:
  PluginBackend(std::string name, const EthosuPlugin& plugin)
      : name_(std::move(name)), plugin_(plugin) {}

  std::string_view name() const override { return name_; }
  bool fuses() const override { return plugin_.fuses; }

  Status Supports(const PreparedNode& node, std::span<const Tensor> tensors) const override {
    ETHOSU_TRY(node.operation.runnable);
    Message message;
    const GraphView view(std::array{&node}, tensors);
    return message.StatusOf(plugin_.supports(&view.graph(), message.data()));
  }

  Result<std::unique_ptr<Workload>> Compile(const Subgraph& part,
                                            const CompileOptions& options) const override {
    auto workload = std::make_unique<PluginWorkload>(plugin_, part);
    ETHOSU_TRY(workload->Compile(options.budget));
    return workload;
  }

 private:
  std::string name_;
  const EthosuPlugin& plugin_;
};

Status Check(const EthosuPlugin* plugin) {
  if (!plugin) return FailedPrecondition("it lacks the symbol ethosu_plugin");
  if (plugin->major != kEthosuPluginMajor || plugin->minor > kEthosuPluginMinor) {
    return FailedPrecondition(
        "it was built for version {}.{} of the plug-in interface, and this daemon has {}.{}",
        plugin->major, plugin->minor, int{kEthosuPluginMajor}, int{kEthosuPluginMinor});
  }
  if (!plugin->description || !plugin->supports || !plugin->compile || !plugin->run ||
      !plugin->destroy) {
    return FailedPrecondition("its ethosu_plugin lacks the description or one of the functions");
  }
  return {};
}

}  // namespace

Result<StartedBackend> StartPlugin(const std::string& name, const std::string& path) {
  // RTLD_NOW finds a missing symbol here, where lazy binding would end the daemon in a run.
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library) return FailedPrecondition("{}", dlerror());
  const auto* plugin = static_cast<const EthosuPlugin*>(dlsym(library, "ethosu_plugin"));
  if (const Status status = Check(plugin); !status.ok()) {
    dlclose(library);
    return status.In(path);
  }
  return StartedBackend{std::make_shared<PluginBackend>(name, *plugin),
                        fmt::format("{} ({})", plugin->description, path)};
}

}  // namespace ethosu
