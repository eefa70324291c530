#include "backends/catalog/catalog.h"

#include "backends/plugin/discovery.h"
#include "backends/ref/ref_backend.h"
#include "backends/simd/simd_backend.h"
#include "backends/tosa/tosa_backend.h"

namespace ethosu {
namespace {

Result<StartedBackend> StartSimd(const std::string& instruction_set) {
  ETHOSU_ASSIGN(std::unique_ptr<Backend> backend, CreateSimdBackend(instruction_set));
  return StartedBackend{std::move(backend), instruction_set.empty()
                                                ? std::string(SimdInstructionSets().front())
                                                : instruction_set};
}

Result<StartedBackend> StartRef() { return StartedBackend{CreateRefBackend(), "plain loops"}; }

Result<StartedBackend> StartTosa() {
#ifdef ETHOSU_TOSA
  return StartedBackend{CreateTosaBackend(), "TOSA 1.0, in plain loops"};
#else
  return Unavailable("this build was configured with ETHOSU_TOSA=OFF");
#endif
}

}  // namespace

void AddCatalog(const CatalogOptions& options, std::vector<BackendSource>& sources) {
  sources.push_back({"simd", [simd = options.simd] { return StartSimd(simd); }});
  sources.push_back({"ref", StartRef});
  sources.push_back({.name = "tosa", .start = StartTosa, .by_default = false});
  sources.push_back({.name = "opencl",
                     .start = [opencl = options.opencl] { return CreateOpenClBackend(opencl); },
                     .by_default = false,
                     .foreign = true});
  AddPlugins(options.plugin_folders, sources);
}

}  // namespace ethosu
