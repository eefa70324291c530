#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>

#include "daemon/core/service.h"

namespace ethosu::fuzz {

// tests/fuzz/seeds.py writes them.
inline constexpr std::array<std::string_view, 6> kSampleNames = {
    "adder", "sum_and_difference", "counter_up_to_input", "spinner", "accumulator", "npu"};
const std::string& SampleModel(size_t index);
std::string ServedFolder();

// A daemon's core for one input, with `ref`, a simulated NPU, and quotas that are soon reached.
class FuzzedService {
 public:
  FuzzedService(daemon::Config config, size_t memory);
  // Requires that no memory is still counted.
  ~FuzzedService();

  daemon::Service& operator*() const { return *service_; }
  daemon::Service* operator->() const { return service_.get(); }

 private:
  std::shared_ptr<Npu> npu_;
  std::unique_ptr<daemon::Service> service_;
};

}  // namespace ethosu::fuzz
