#include "backends/opencl/arguments.h"

#include <bit>

namespace ethosu::opencl {

// Granlund and Montgomery's method: 2^32 + magic is just over 2^(32 + shift) / value.
Divisor::Divisor(int positive)
    : value(positive), shift(static_cast<int32_t>(std::bit_width<uint32_t>(positive - 1))) {
  magic = static_cast<uint32_t>((((uint64_t{1} << shift) - value) << 32) / value + 1);
}

Arguments& Arguments::Add(std::string_view type, std::string name, const void* value, size_t size) {
  members_.push_back({type, std::move(name)});
  const auto* first = static_cast<const std::byte*>(value);
  bytes_.insert(bytes_.end(), first, first + size);
  return *this;
}

void Arguments::AddAll(const Arguments& others, std::string_view prefix) {
  for (const Member& member : others.members_)
    members_.push_back({member.type, std::string(prefix) + member.name});
  bytes_.insert(bytes_.end(), others.bytes_.begin(), others.bytes_.end());
}

std::string Arguments::Declaration() const {
  std::string text = "typedef struct {\n";
  for (const Member& member : members_) text += fmt::format("  {} {};\n", member.type, member.name);
  return text + "} Arguments;\n";
}

}  // namespace ethosu::opencl
