// The calls that LiteRT makes. No exception may leave them.
#include <cstdio>
#include <exception>
#include <map>
#include <mutex>

#include "client/delegate/kernel.h"
#include "client/delegate/plan.h"
#include "client/failure.h"
#include "common/text.h"

namespace ethosu::delegate {
namespace {

using litert::Context;
using litert::Outcome;

std::string Message(std::string_view text) { return "ethosu delegate: " + Printable(text); }

void Warn(std::string_view text) { std::fprintf(stderr, "%s\n", Message(text).c_str()); }

template <class Action>
Outcome Reporting(Context& context, const Action& action) {
  try {
    action();
    return Outcome::kOk;
  } catch (const std::exception& error) {
    context.report(&context, "%s", Message(error.what()).c_str());
    return Outcome::kError;
  }
}

// Any number of interpreters can share one.
class Delegate {
 public:
  explicit Delegate(Settings settings)
      : settings_(std::move(settings)), device_(settings_.device) {}

  static Delegate& Of(litert::Delegate* handle) { return *static_cast<Delegate*>(handle->data); }
  litert::Delegate* handle() { return &handle_; }

  // For LiteRT to call while nodes are being replaced.
  Kernel* MakeKernel(litert::Partition& partition) {
    std::vector<Kernel::Step> steps;
    for (const int node : partition.nodes->items()) steps.push_back(std::move(loaded_.at(node)));
    return new Kernel(settings_, arena_.lock(), std::move(steps), partition);
  }

 private:
  static Outcome TakeNodes(Context* context, litert::Delegate* handle) {
    return Reporting(*context, [&] { Of(handle).Take(*context); });
  }

  void Take(Context& context) {
    Subgraph graph = Check(ReadSubgraph(context));
    const std::lock_guard lock(mutex_);
    if (graph.nodes.empty() && !graph.compiled && !std::exchange(warned_, true)) {
      Warn(
          "Vela has not compiled this model, so all of it runs in LiteRT on the CPU; use "
          "`ethosu-cli compile` first");
    }
    if (graph.nodes.empty()) return;
    const std::shared_ptr<ModelArena> arena = ArenaOf(graph.main);
    arena_ = arena;
    std::map<int, Kernel::Step> loaded;
    std::vector<int> list = {static_cast<int>(graph.nodes.size())};  // As an IntArray.
    for (NpuNode& node : graph.nodes) {
      arena->MakeRoomFor(node.npu.job);
      list.push_back(node.index);
      loaded.try_emplace(list.back(), device_, std::move(node));
    }
    loaded_ = std::move(loaded);
    const Status replaced = Replace(context, *reinterpret_cast<litert::IntArray*>(list.data()));
    loaded_.clear();
    Check(replaced);
  }

  std::shared_ptr<ModelArena> ArenaOf(const Context* main) {
    std::erase_if(arenas_, [](const auto& entry) { return entry.second.expired(); });
    std::shared_ptr<ModelArena> arena = arenas_[main].lock();
    if (!arena) arenas_[main] = arena = std::make_shared<ModelArena>();
    return arena;
  }

  Status Replace(Context& context, const litert::IntArray& nodes);

  Settings settings_;
  Device device_;
  litert::Delegate handle_ = {
      .data = this, .take_nodes = TakeNodes, .flags = litert::kAllowsDynamicTensors};

  std::mutex mutex_;
  bool warned_ = false;
  std::map<const Context*, std::weak_ptr<ModelArena>> arenas_;
  // Of the subgraph whose nodes are being replaced.
  std::weak_ptr<ModelArena> arena_;
  std::map<int, Kernel::Step> loaded_;
};

void* CreateKernel(Context* context, const char* buffer, size_t /*bytes*/) {
  auto partition = *reinterpret_cast<const litert::Partition*>(buffer);
  Kernel* kernel = nullptr;
  Reporting(*context, [&] { kernel = Delegate::Of(partition.delegate).MakeKernel(partition); });
  return kernel;
}

void DestroyKernel(Context* context, void* data) {
  const std::unique_ptr<Kernel> kernel(static_cast<Kernel*>(data));
  if (kernel) kernel->Retire(*context);
}

Outcome PrepareKernel(Context* context, litert::Node* node) {
  auto* kernel = static_cast<Kernel*>(node->kernel_data);
  return kernel ? Reporting(*context, [&] { kernel->Prepare(*context, *node); }) : Outcome::kError;
}

Outcome InvokeKernel(Context* context, litert::Node* node) {
  return Reporting(*context, [&] { static_cast<Kernel*>(node->kernel_data)->Invoke(*context); });
}

Status Delegate::Replace(Context& context, const litert::IntArray& nodes) {
  const litert::Operator kernel = {.create = CreateKernel,
                                   .destroy = DestroyKernel,
                                   .prepare = PrepareKernel,
                                   .invoke = InvokeKernel,
                                   .custom_name = "EthosuDelegate",
                                   .version = 1};
  ETHOSU_TRY(FixOrder(context));
  if (context.replace_nodes(&context, {kernel}, &nodes, &handle_) != Outcome::kOk) {
    return Internal("LiteRT did not replace the ethos-u nodes");
  }
  return FixOrder(context);
}

}  // namespace
}  // namespace ethosu::delegate

using ethosu::delegate::Delegate;
namespace litert = ethosu::delegate::litert;

litert::Delegate* tflite_plugin_create_delegate(const char* const* keys, const char* const* values,
                                                size_t count, litert::ReportError report) {
  try {
    return (new Delegate(ethosu::Check(ethosu::delegate::ReadSettings(keys, values, count))))
        ->handle();
  } catch (const std::exception& error) {
    report(ethosu::delegate::Message(error.what()).c_str());
    return nullptr;
  }
}

void tflite_plugin_destroy_delegate(litert::Delegate* delegate) { delete &Delegate::Of(delegate); }
