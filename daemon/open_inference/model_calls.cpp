#include "daemon/open_inference/model_calls.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "daemon/open_inference/tensors.h"

namespace ethosu::daemon::open_inference {
namespace {

constexpr const char* kPlatform = "ethosud";

ServedModels& ModelsOf(const Caller& caller) { return caller.service.serving().models(); }

// The connection learns its tensors, so from now on they are what it expects.
Result<std::shared_ptr<Network>> Present(const Caller& caller, const std::string& name,
                                         const std::string& version = {}) {
  ETHOSU_TRY(CheckVersion(name, version));
  Serving& serving = caller.service.serving();
  ETHOSU_ASSIGN(Held<Network> held,
                serving.Open(caller.principal, {.name = name, .present = true}));
  serving.Bind(caller.principal, *held.object);
  return std::move(held.object);
}

// What the protocol has no fields for.
std::map<std::string, std::string> PropertiesOf(const Network& network) {
  std::vector<std::string_view> backends;
  for (const auto& share : network.info()->backends) backends.push_back(share.backend);
  std::map<std::string, std::string> properties = {
      {"model_hash", network.info()->model_hash},
      {"tensors_hash", network.tensors_hash()},
      {"backends", fmt::format("{}", fmt::join(backends, ","))}};
  const auto add = [&](const std::vector<Port>& ports, std::string_view role) {
    const std::vector<std::string> names = NamesOf(ports, role);
    for (size_t i = 0; i < ports.size(); ++i) {
      const Quantization& quantization = ports[i].type.quantization;
      if (quantization.empty()) continue;
      const std::string stem = fmt::format("{}/{}/", role, names[i]);
      properties[stem + "scale"] = fmt::format("{}", fmt::join(quantization.scales, ","));
      properties[stem + "zero_point"] = fmt::format("{}", fmt::join(quantization.zero_points, ","));
      if (quantization.per_axis()) properties[stem + "axis"] = std::to_string(quantization.axis);
    }
  };
  add(network.plan().inputs(), "input");
  add(network.plan().outputs(), "output");
  return properties;
}

void SetType(const TensorType& type, inference::TensorMetadata& tensor) {
  tensor.set_datatype(std::string(DatatypeOf(type.dtype)));
  for (const int64_t size : DimensionsOf(type.shape, type.dtype)) tensor.add_shape(size);
}

template <class ConfiguredTensor>
void SetType(const TensorType& type, ConfiguredTensor& tensor) {
  inference::DataType number = inference::TYPE_INVALID;
  inference::DataType_Parse(fmt::format("TYPE_{}", DatatypeOf(type.dtype)), &number);
  tensor.set_data_type(number);
  for (const int64_t size : DimensionsOf(type.shape, type.dtype)) tensor.add_dims(size);
}

template <class Tensors>
void Describe(const std::vector<Port>& ports, std::string_view role, Tensors* tensors) {
  const std::vector<std::string> names = NamesOf(ports, role);
  for (size_t i = 0; i < ports.size(); ++i) {
    auto& tensor = *tensors->Add();
    tensor.set_name(names[i]);
    SetType(ports[i].type, tensor);
  }
}

void Add(inference::StatisticDuration* sum, uint64_t count, Duration time) {
  sum->set_count(sum->count() + count);
  sum->set_ns(sum->ns() + Nanoseconds(time));
}

void Add(const Totals& totals, inference::Statistics& statistics) {
  statistics.set_inference_count(statistics.inference_count() + totals.succeeded);
  statistics.set_execution_count(statistics.inference_count());
  inference::InferStatistics& sums = *statistics.mutable_inference_stats();
  Add(sums.mutable_success(), totals.succeeded, totals.times.total());
  Add(sums.mutable_fail(), totals.failed + totals.refused, totals.failed_time);
  Add(sums.mutable_queue(), totals.succeeded, totals.times.queue);
  Add(sums.mutable_compute_input(), totals.succeeded, totals.times.copy);
  Add(sums.mutable_compute_infer(), totals.succeeded, totals.times.compute);
  Add(sums.mutable_compute_output(), totals.succeeded, {});
  if (totals.succeeded + totals.failed == 0) return;
  const auto when =
      std::chrono::system_clock::now().time_since_epoch() - (Clock::now() - totals.last_end);
  statistics.set_last_inference(
      std::max<uint64_t>(statistics.last_inference(), when / std::chrono::milliseconds(1)));
}

const std::string& NameIn(const inference::RepositoryModelRequest& request) {
  return request.model_name().empty() ? request.repository_name() : request.model_name();
}

}  // namespace

Status ServerLive(const Caller&, inference::Nothing&, inference::ServerLiveResponse& response) {
  response.set_live(true);
  return {};
}

Status ServerReady(const Caller& caller, inference::Nothing&, inference::ReadyResponse& response) {
  response.set_ready(caller.service.ready());
  return {};
}

Status ServerMetadata(const Caller&, inference::Nothing&,
                      inference::ServerMetadataResponse& response) {
  response.set_name(kPlatform);
  response.set_version(ETHOSU_VERSION);
  for (const char* extension :
       {"classification", "model_configuration", "model_repository", "schedule_policy", "sequence",
        "sequence(string_id)", "statistics"}) {
    response.add_extensions(extension);
  }
  return {};
}

Status ModelStatistics(const Caller& caller, inference::ModelRequest& request,
                       inference::ModelStatisticsResponse& response) {
  const std::string& name = request.name();
  ETHOSU_TRY(CheckVersion(name, request.version()));
  const Principal& principal = *caller.principal;
  const std::vector<Ledger::Row> rows = caller.service.maker().ledger().Rows();
  for (const ServedModel& model : ModelsOf(caller).List()) {
    if (!name.empty() && model.name != name) continue;
    inference::Statistics& statistics = *response.add_model_stats();
    statistics.set_name(model.name);
    statistics.set_version(std::string(kVersion));
    Add({}, statistics);
    for (const auto& [key, totals] : rows) {
      const bool visible = principal.administrator || key.user == principal.account.name();
      if (visible && key.served && key.network == model.name) Add(totals, statistics);
    }
  }
  return name.empty() || !response.model_stats().empty() ? Status()
                                                         : ModelsOf(caller).Unknown(name);
}

// Clients take any failure of this call for an error, so an unknown model is only not ready.
Status ModelReady(const Caller& caller, inference::ModelRequest& request,
                  inference::ReadyResponse& response) {
  const Result<ServedModel> model = ModelsOf(caller).Refresh(request.name());
  response.set_ready(model.ok() && model->version && !caller.service.closed() &&
                     CheckVersion(request.name(), request.version()).ok());
  return {};
}

Status ModelMetadata(const Caller& caller, inference::ModelRequest& request,
                     inference::ModelMetadataResponse& response) {
  ETHOSU_ASSIGN(const auto network, Present(caller, request.name(), request.version()));
  response.set_name(request.name());
  response.add_versions(std::string(kVersion));
  response.set_platform(kPlatform);
  Describe(network->plan().inputs(), "input", response.mutable_inputs());
  Describe(network->plan().outputs(), "output", response.mutable_outputs());
  for (const auto& [key, value] : PropertiesOf(*network)) {
    (*response.mutable_properties())[key] = value;
  }
  return {};
}

Status ModelConfig(const Caller& caller, inference::ModelRequest& request,
                   inference::ModelConfigResponse& response) {
  ETHOSU_ASSIGN(const auto network, Present(caller, request.name(), request.version()));
  inference::Configuration& config = *response.mutable_config();
  config.set_name(request.name());
  config.set_platform(kPlatform);
  Describe(network->plan().inputs(), "input", config.mutable_input());
  Describe(network->plan().outputs(), "output", config.mutable_output());
  for (const auto& [key, value] : PropertiesOf(*network)) {
    (*config.mutable_parameters())[key].set_string_value(value);
  }
  if (network->plan().stateful()) {
    config.mutable_sequence_batching()->set_max_sequence_idle_microseconds(
        std::chrono::microseconds(caller.service.config().idle_expiry).count());
  }
  return {};
}

Status RepositoryIndex(const Caller& caller, inference::RepositoryIndexRequest& request,
                       inference::RepositoryIndexResponse& response) {
  for (const ServedModel& listed : ModelsOf(caller).List()) {
    const Result<ServedModel> model = ModelsOf(caller).Refresh(listed.name);
    if (!model.ok() || (request.ready() && !model->version)) continue;
    inference::RepositoryIndexResponse::Model& out = *response.add_models();
    out.set_name(model->name);
    out.set_version(std::string(kVersion));
    out.set_state(model->version ? "READY" : "UNAVAILABLE");
    out.set_reason(MessageOf(model->problem));
  }
  return {};
}

Status RepositoryModelLoad(const Caller& caller, inference::RepositoryModelRequest& request,
                           inference::RepositoryModelResponse& response) {
  if (!request.parameters().empty()) {
    return Unsupported(
        "a load takes no configuration or files: models come from the daemon's folder");
  }
  const std::string& name = NameIn(request);
  if (caller.principal->administrator) ModelsOf(caller).Restore(name);
  ETHOSU_ASSIGN(const ServedModel model, ModelsOf(caller).Refresh(name));
  ETHOSU_TRY(model.problem.In(
      fmt::format("cannot load {}{}", name, model.version ? ", whose old file still serves" : "")));
  ETHOSU_TRY(Present(caller, name).status());
  response.set_model_name(name);
  response.set_done(true);
  return {};
}

Status RepositoryModelUnload(const Caller& caller, inference::RepositoryModelRequest& request,
                             inference::RepositoryModelResponse& response) {
  ETHOSU_TRY(RequireAdministrator(*caller.principal, "unload a model, which all users share"));
  ETHOSU_TRY(ModelsOf(caller).Withdraw(NameIn(request)));
  Log(LogLevel::kInfo, "{} unloaded {}", caller.principal->account.name(), NameIn(request));
  response.set_model_name(NameIn(request));
  response.set_done(true);
  return {};
}

}  // namespace ethosu::daemon::open_inference
