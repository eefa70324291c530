#include "backends/catalog/catalog.h"

#include "backends/plugin/discovery.h"
#include "backends/ref/ref_backend.h"
#include "backends/simd/simd_backend.h"

namespace ethosu {
namespace {

Result<StartedBackend> StartSimd(const std::string& instruction_set) {
  ETHOSU_ASSIGN(std::unique_ptr<Backend> backend, CreateSimdBackend(instruction_set));
  return StartedBackend{std::move(backend), instruction_set.empty()
                                                ? std::string(SimdInstructionSets().front())
                                                : instruction_set};
}

Result<StartedBackend> StartRef() { return StartedBackend{CreateRefBackend(), "plain loops"}; }

}  // namespace

void AddCatalog(const CatalogOptions& options, std::vector<BackendSource>& sources) {
  sources.push_back({"simd", [simd = options.simd] { return StartSimd(simd); }});
  sources.push_back({"ref", StartRef});
  AddPlugins(options.plugin_folders, sources);
}

}  // namespace ethosu
