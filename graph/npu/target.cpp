#include "graph/npu/target.h"

#include <algorithm>
#include <bit>

namespace ethosu::npu {
namespace {

constexpr int kProductShift = 28;

uint32_t Log2(int power_of_two) { return std::countr_zero(static_cast<uint32_t>(power_of_two)); }

// The memory that each core of a U55 or U65 has inside it.
int SharedRamKib(const Target& target) {
  return target.macs <= 64 ? 16 : target.macs == 128 ? 24 : 48;
}

}  // namespace

std::vector<Target> Target::All() {
  std::vector<Target> all;
  for (const int macs : {32, 64, 128, 256}) all.push_back({Product::kU55, macs});
  for (const int macs : {256, 512}) all.push_back({Product::kU65, macs});
  for (const int macs : {128, 256, 512, 1024, 2048}) all.push_back({Product::kU85, macs});
  return all;
}

Result<Target> Target::FromName(std::string_view name) {
  std::string names;
  for (const Target& target : All()) {
    if (target.name() == name) return target;
    names += (names.empty() ? "" : ", ") + target.name();
  }
  return InvalidArgument("no NPU is named '{}'; there are {}", name, names);
}

Result<Target> Target::FromConfigWord(uint32_t word) {
  const Target target{static_cast<Product>(word >> kProductShift), 1 << (word & 15)};
  const std::vector<Target> all = All();
  if (std::ranges::find(all, target) != all.end()) return target;
  return Unsupported("the configuration word {:#010x} (product {}, {} MACs) is of no known Ethos-U",
                     word, word >> kProductShift, target.macs);
}

std::string Target::name() const {
  const int number = product == Product::kU55 ? 55 : product == Product::kU65 ? 65 : 85;
  return fmt::format("ethos-u{}-{}", number, macs);
}

uint32_t Target::config_word() const {
  const uint32_t common = static_cast<uint32_t>(product) << kProductShift | Log2(macs);
  if (!is_u85()) return common | (SharedRamKib(*this) * weight_decoders()) << 8;
  const uint32_t stream_version = 1;
  const uint32_t sram_ports = macs == 2048 ? 4 : 2;
  const uint32_t external_ports = macs >= 1024 ? 2 : 1;
  return common | stream_version << 4 | Log2(sram_ports) << 8 | Log2(external_ports) << 10 |
         Log2(weight_decoders()) << 12;
}

int Target::weight_decoders() const { return std::clamp(macs / 256, 1, 4); }

int Target::table_base() const {
  return is_u85() ? 0 : SharedRamKib(*this) * 1024 - kTableMemoryBytes;
}

int Target::max_pending_dmas() const {
  return product == Product::kU55 ? 1 : product == Product::kU65 ? 2 : 4;
}

}  // namespace ethosu::npu
