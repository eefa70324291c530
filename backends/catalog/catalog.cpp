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

}  // namespace

void AddCatalog(const CatalogOptions& options, std::vector<BackendSource>& sources) {
  sources.push_back({"simd", [simd = options.simd] { return StartSimd(simd); }});
  sources.push_back({"ref", StartRef});
#ifdef ETHOSU_TOSA
  const auto start_tosa = [] {
    return StartedBackend{CreateTosaBackend(), "TOSA 1.0, in plain loops"};
  };
  sources.push_back({.name = "tosa", .start = start_tosa, .by_default = false});
#endif
  sources.push_back({.name = "opencl",
                     .start = [opencl = options.opencl] { return CreateOpenClBackend(opencl); },
                     .by_default = false,
                     .foreign = true});
  AddPlugins(options.plugin_folders, sources);
}

}  // namespace ethosu
