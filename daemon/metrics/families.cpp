#include "daemon/metrics/families.h"

#include <algorithm>
#include <limits>

namespace ethosu::daemon {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricType;
using Labels = std::vector<ClientMetric::Label>;

// A host with containers can have any number of uids.
constexpr size_t kMostUsers = 256;

constexpr std::array<std::pair<Processor, const char*>, kProcessorCount> kDevices = {
    {{Processor::kCpu, "cpu"}, {Processor::kNpu, "npu"}, {Processor::kGpu, "gpu"}}};
constexpr std::array<std::pair<Resource, const char*>, 5> kResources = {
    {{Resource::kNetworks, "networks"},
     {Resource::kBuffers, "buffers"},
     {Resource::kInferences, "inferences"},
     {Resource::kConnections, "connections"},
     {Resource::kSessions, "sessions"}}};

double Seconds(Duration time) { return std::chrono::duration<double>(time).count(); }

Labels With(Labels labels, const char* name, std::string_view value) {
  labels.push_back({name, std::string(value)});
  return labels;
}

class Families {
 public:
  ClientMetric& Add(MetricType type, std::string_view name, const char* help,
                    const Labels& labels) {
    const std::string full_name = "ethosu_" + std::string(name);
    auto family = std::ranges::find(all_, full_name, &prometheus::MetricFamily::name);
    if (family == all_.end()) family = all_.insert(family, {full_name, help, type});
    return family->metric.emplace_back(ClientMetric{labels});
  }
  template <class Number>
  void Gauge(std::string_view name, const char* help, const Labels& labels, Number value) {
    Add(MetricType::Gauge, name, help, labels).gauge.value = static_cast<double>(value);
  }
  template <class Number>
  void Counter(std::string_view name, const char* help, const Labels& labels, Number value) {
    Add(MetricType::Counter, name, help, labels).counter.value = static_cast<double>(value);
  }

  std::vector<prometheus::MetricFamily> Take() { return std::move(all_); }

 private:
  std::vector<prometheus::MetricFamily> all_;
};

void AddDaemon(Service& service, Families& out) {
  const MemoryBudget& memory = service.accounts().memory();
  out.Gauge("build_info", "The daemon's version.", {{"version", ETHOSU_VERSION}}, 1);
  out.Gauge("ready", "Whether the health service says SERVING.", {}, service.ready());
  out.Gauge("uptime_seconds", "Since the daemon started.", {}, Seconds(service.uptime()));
  out.Gauge("memory_used_bytes", "What all users hold.", {}, memory.used());
  out.Gauge("memory_limit_bytes", "What all users may hold.", {}, memory.limit());
}

void AddDevices(Service& service, Families& out) {
  for (const auto& [processor, name] : kDevices) {
    const Scheduler::Load load = service.scheduler().LoadOf(processor);
    const Labels device = {{"device", name}};
    out.Counter("device_busy_seconds_total", "Time spent on inferences, summed over workers.",
                device, Seconds(load.busy));
    out.Gauge("device_queued", "Inferences that wait for the device.", device, load.queued);
    out.Gauge("device_running", "Inferences on the device.", device, load.running);
  }
  out.Gauge("cpu_workers", "How many inferences the CPU runs at once.", {},
            service.config().cpu_workers);
}

void AddNpu(const Npu& npu, Families& out) {
  using State = NpuHealth::State;
  const State now = npu.health().state;
  for (const State state :
       {State::kServing, State::kWaiting, State::kRecovering, State::kNeedsRecovery}) {
    out.Gauge("npu_state", "1 for the state that the NPU is in.", With({}, "state", NameOf(state)),
              state == now);
  }
  out.Gauge("npu_memory_used_bytes", "Device memory in use.", {}, npu.memory().used());
  if (npu.memory().limit() == SIZE_MAX) return;
  out.Gauge("npu_memory_limit_bytes", "The limit on device memory.", {}, npu.memory().limit());
}

void AddUser(const Account& account, Families& out) {
  const Labels user = {{"user", account.name()}};
  for (const auto& [processor, name] : kDevices) {
    out.Counter("user_busy_seconds_total", "The user's time on a device.",
                With(user, "device", name),
                Seconds(Duration(account.busy[static_cast<size_t>(processor)].load())));
  }
  out.Gauge("user_memory_used_bytes", "What the user holds.", user, account.memory()->used());
  out.Gauge("user_memory_limit_bytes", "The user's quota of memory.", user,
            account.memory()->limit());
  out.Gauge("user_npu_memory_used_bytes", "The part of the user's memory that is on the NPU.", user,
            account.device_memory()->used());
  for (const auto& [resource, name] : kResources) {
    const Labels labels = With(user, "resource", name);
    out.Gauge("user_objects", "How many of a resource the user has.", labels,
              account.used(resource));
    out.Gauge("user_objects_limit", "The user's quota of a resource.", labels,
              account.quota(resource));
  }
}

void AddLatencies(const Totals& totals, ClientMetric::Histogram& histogram) {
  histogram.sample_sum = Seconds(totals.times.total());
  for (size_t i = 0; i < totals.latencies.size(); ++i) {
    histogram.sample_count += totals.latencies[i];
    const double bound = i < kLatencyBoundsUs.size() ? kLatencyBoundsUs[i] / 1e6
                                                     : std::numeric_limits<double>::infinity();
    histogram.bucket.push_back({histogram.sample_count, bound});
  }
}

void AddNetwork(const Ledger::Row& row, Families& out) {
  const Totals& totals = row.totals;
  const Labels network = {{"user", row.key.user},
                          {"network", row.key.network},
                          {"served", row.key.served ? "true" : "false"}};
  for (const auto& [outcome, count] : {std::pair{"succeeded", totals.succeeded},
                                       {"failed", totals.failed},
                                       {"refused", totals.refused}}) {
    out.Counter("inferences_total", "Inferences that have ended, or were refused on arrival.",
                With(network, "outcome", outcome), count);
  }
  for (const auto& [phase, time] : {std::pair{"queue", totals.times.queue},
                                    {"copy", totals.times.copy},
                                    {"compute", totals.times.compute}}) {
    out.Counter("inference_phase_seconds_total",
                "Where the inferences that succeeded spent their time.",
                With(network, "phase", phase), Seconds(time));
  }
  AddLatencies(totals, out.Add(MetricType::Histogram, "inference_duration_seconds",
                               "From arrival to end, of the inferences that succeeded.", network)
                           .histogram);
}

void AddServedModel(const ServedModel& model, Families& out) {
  const Labels name = {{"model", model.name}};
  out.Gauge("served_model_problem", "1 if the file in the folder is not the one that is serving.",
            name, !model.problem.ok());
  if (!model.version) return;
  out.Gauge("served_model_info", "The file that is serving.",
            With(name, "hash", model.version->model_hash), 1);
}

}  // namespace

std::vector<prometheus::MetricFamily> CollectFamilies(Service& service, const Account* only) {
  Families out;
  AddDaemon(service, out);
  AddDevices(service, out);
  if (service.npu()) AddNpu(*service.npu(), out);
  std::vector<const Account*> accounts = only ? std::vector{only} : service.accounts().All();
  accounts.resize(std::min(accounts.size(), kMostUsers));
  for (const Account* account : accounts) AddUser(*account, out);
  for (const Ledger::Row& row : service.maker().ledger().Rows()) {
    if (!only || row.key.user == only->name()) AddNetwork(row, out);
  }
  for (const ServedModel& model : service.serving().models().List()) AddServedModel(model, out);
  return out.Take();
}

}  // namespace ethosu::daemon
