#include "sim/firmware_requests.h"

#include <algorithm>

namespace ethosu::sim::requests {
namespace {

using Ports = std::vector<ModelDescription::Port>;

constexpr size_t kListBytes = size_t{4} * kListLength;

// A count and the sizes. Empty tensors are left out.
void WriteArmPorts(const Ports& ports, size_t start, Structure& info) {
  uint32_t count = 0;
  for (const ModelDescription::Port& port : ports) {
    if (port.bytes > 0) info.SetU32(start + size_t{4} * ++count, port.bytes);
  }
  info.SetU32(start, count);
}

// A count; lists of sizes, types, offsets and ranks; and the shapes.
void WriteNxpPorts(const Ports& ports, size_t start, Structure& info) {
  constexpr size_t kAxes = 8;
  static_assert(kMaxRank <= kAxes);
  info.SetU32(start, ports.size());
  for (size_t i = 0; i < ports.size(); ++i) {
    const ModelDescription::Port& port = ports[i];
    const std::array<size_t, 4> fields = {
        port.bytes, port.type, port.arena_offset.value_or(UINT32_MAX), port.shape.size()};
    for (size_t list = 0; list < fields.size(); ++list) {
      info.SetU32(start + 4 + list * kListBytes + 4 * i, fields[list]);
    }
    const size_t shape = start + 4 + fields.size() * kListBytes + 4 * kAxes * i;
    for (size_t axis = 0; axis < port.shape.size(); ++axis) {
      info.SetU32(shape + 4 * axis, port.shape[axis]);
    }
  }
}

}  // namespace

void WriteNetworkInfo(const ModelDescription& model, hal::Interface kernel, Structure& info) {
  info.SetText(0, std::string_view(model.text).substr(0, kDescriptionBytes - 1));
  if (IsNxp(kernel)) {
    info.SetU32(32, model.compiled ? 1 : 0);
    WriteNxpPorts(model.inputs, 36, info);
    WriteNxpPorts(model.outputs, 808, info);
  } else {
    WriteArmPorts(model.inputs, 32, info);
    WriteArmPorts(model.outputs, 100, info);
  }
}

std::optional<hal::Interface> OtherInterfaceOf(uint32_t request, hal::Interface own) {
  const auto has = [&](const Dialect& dialect) {
    return request == dialect.network_info || request == dialect.inference_create;
  };
  const auto* other = std::ranges::find_if(kDialects, has);
  if (other == kDialects.end() || has(kDialects[static_cast<int>(own)])) return std::nullopt;
  return static_cast<hal::Interface>(other - kDialects.begin());
}

}  // namespace ethosu::sim::requests
