#include "ethosu/usage.h"

#include "client/connection.h"
#include "client/endpoint.h"
#include "client/failure.h"
#include "ethosu/device.h"

namespace ethosu {
inline namespace client {
namespace {

using Duration = Usage::Duration;

Usage::Processor FromProto(const char* name, const v1::ProcessorUsage& load) {
  return {name, load.workers(), load.queued(), load.running(), Duration(load.busy_ns())};
}

Usage::User FromProto(const v1::UserUsage& user) {
  return {.name = user.user(),
          .weight = user.weight(),
          .busy = {Duration(user.npu_ns()), Duration(user.gpu_ns()), Duration(user.cpu_ns())},
          .succeeded = user.succeeded(),
          .failed = user.failed(),
          .memory_bytes = user.used().memory_bytes(),
          .memory_quota = user.quota().memory_bytes()};
}

Usage::Client FromProto(const v1::ClientUsage& program) {
  return {.id = program.id(),
          .name = program.name(),
          .pid = program.has_pid() ? std::optional(program.pid()) : std::nullopt,
          .user = program.user()};
}

Usage::Network FromProto(const v1::NetworkUsage& network) {
  Usage::Network result{.id = network.id(),
                        .client = network.client(),
                        .user = network.user(),
                        .label = network.label(),
                        .priority = static_cast<Priority>(network.priority()),
                        .pending = network.pending(),
                        .succeeded = network.succeeded(),
                        .failed = network.failed(),
                        .queue_time = Duration(network.timing().queue_ns()),
                        .compute_time = Duration(network.timing().compute_ns())};
  for (const auto& share : network.backends()) result.backends.push_back(share.backend());
  return result;
}

}  // namespace

Usage Device::usage() const {
  const v1::GetUsageResponse reply = Check(endpoint_->Connect()->Call(v1::GetUsageRequest()));
  Usage usage{.uptime = Duration(reply.uptime_ns()),
              .processors = {FromProto("npu", reply.npu()), FromProto("gpu", reply.gpu()),
                             FromProto("cpu", reply.cpu())},
              .memory_used_bytes = reply.memory_used_bytes(),
              .memory_bytes = reply.memory_bytes(),
              .device_memory_used_bytes = reply.device_memory_used_bytes(),
              .device_memory_bytes = reply.device_memory_bytes()};
  for (const auto& user : reply.users()) usage.users.push_back(FromProto(user));
  for (const auto& program : reply.clients()) usage.clients.push_back(FromProto(program));
  for (const auto& network : reply.networks()) usage.networks.push_back(FromProto(network));
  return usage;
}

}  // namespace client
}  // namespace ethosu
