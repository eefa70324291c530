#include "backends/opencl/opencl_backend.h"

#include <cstdlib>

#include "backends/opencl/compiler.h"
#include "backends/opencl/layer.h"
#include "backends/opencl/workload.h"

namespace ethosu {
namespace opencl {
namespace {

class GpuBackend final : public Backend {
 public:
  GpuBackend(std::unique_ptr<const Device> device, BinaryStore store, bool fusion)
      : device_(std::move(device)), programs_(*device_, std::move(store)), fusion_(fusion) {}

  std::string_view name() const override { return "opencl"; }
  // Even without fusion, tensors stay on the device between neighbours.
  bool fuses() const override { return true; }

  Status Supports(const PreparedNode& node, std::span<const Tensor> tensors) const override {
    return Lower(node, tensors).status();
  }

  Result<std::unique_ptr<Workload>> Compile(const Subgraph& part,
                                            const CompileOptions& options) const override {
    ETHOSU_ASSIGN(Executable executable,
                  CompileSubgraph(part, {*device_, programs_, options.budget, fusion_}));
    return CreateWorkload(*device_, std::move(executable));
  }

 private:
  std::unique_ptr<const Device> device_;
  mutable ProgramCache programs_;
  bool fusion_;
};

std::string CacheFolder(const OpenClOptions& options) {
  const char* const from_systemd = std::getenv("CACHE_DIRECTORY");
  if (!options.cache_folder.empty() || from_systemd == nullptr) return options.cache_folder;
  const std::string folders = from_systemd;
  return folders.substr(0, folders.find(':')) + "/opencl";
}

}  // namespace
}  // namespace opencl

Result<StartedBackend> CreateOpenClBackend(const OpenClOptions& options) {
  ETHOSU_ASSIGN(auto device, opencl::Device::Open(options.library, options.device));
  ETHOSU_ASSIGN(auto store, opencl::BinaryStore::Open(opencl::CacheFolder(options)));
  std::string description = device->description();
  return StartedBackend{
      std::make_unique<opencl::GpuBackend>(std::move(device), std::move(store), options.fusion),
      std::move(description)};
}

}  // namespace ethosu
