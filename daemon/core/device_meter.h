#pragma once

#include "backends/backend.h"

namespace ethosu::daemon {

// Stands in for the NPU's backend in one plan, and adds up the device memory that the plan will
// need. The backend reserves that when it compiles, and allocates it only for an instance.
class DeviceMeter final : public Backend {
 public:
  explicit DeviceMeter(const Backend& npu) : npu_(npu) {}

  // The total, once the plan is compiled. From then on the meter refuses to compile: a plan is
  // shared, so nobody's quota would count what a run adds to it.
  size_t Close();

  std::string_view name() const override { return npu_.name(); }
  bool fuses() const override { return npu_.fuses(); }
  Status Supports(const PreparedNode& node, std::span<const Tensor> tensors) const override {
    return npu_.Supports(node, tensors);
  }
  Result<std::unique_ptr<Workload>> Compile(const Subgraph& part,
                                            const CompileOptions& options) const override;

 private:
  const Backend& npu_;
  mutable size_t bytes_ = 0;
  bool closed_ = false;
};

}  // namespace ethosu::daemon
