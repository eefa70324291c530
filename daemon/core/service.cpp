#include "daemon/core/service.h"

#include <algorithm>
#include <filesystem>
#include <thread>

#include "common/file.h"
#include "daemon/core/served_models.h"
#include "graph/tflite/reader.h"

namespace ethosu::daemon {
namespace {

constexpr int kChoreThreads = 3;
constexpr int kLoadNiceness = 5;
// The quota of calls bounds smaller requests. A user whose memory is full must be able to free
// some.
constexpr size_t kUnchargedBytes = 4 << 10;

struct Session : Object {
  explicit Session(Ticket ticket) : ticket(std::move(ticket)) {}
  Ticket ticket;
};

// Takes its turn among a network's inferences.
class Reset final : public Job {
 public:
  Reset(std::shared_ptr<Network> network, Ticket ticket, std::function<void(const Status&)> done)
      : Job(network->account(), network->lane(), Processor::kCpu,
            {std::min(network->account().policy().max_priority, Priority::kNormal)}),
        network_(std::move(network)),
        ticket_(std::move(ticket)),
        done_(std::move(done)) {}

 private:
  Result<Progress> Run(int seat, ThreadTeam&, const std::atomic<bool>&) override {
    network_->ResetState(seat);
    return Progress::kDone;
  }
  void Abandon(int) override {}
  void Finish(const Status& status) override {
    network_.reset();
    ticket_.reset();
    std::exchange(done_, nullptr)(status);
  }

  std::shared_ptr<Network> network_;
  Ticket ticket_;
  std::function<void(const Status&)> done_;
};

Result<Reservation> ReserveFile(Account& account, size_t bytes) {
  if (bytes > kMaxModelBytes) {
    return InvalidArgument("the model has {} bytes, and the most is {}", bytes, kMaxModelBytes);
  }
  return account.memory()->Reserve(bytes, "the model");
}

}  // namespace

Result<std::unique_ptr<Service>> Service::Create(Config config, std::vector<BackendSource> backends,
                                                 Npu* npu) {
  if (config.cpu_workers == 0) {
    config.cpu_workers =
        std::max(1, static_cast<int>(std::thread::hardware_concurrency()) / config.threads);
  }
  std::error_code error;
  if (!config.models.empty() &&
      (std::filesystem::directory_iterator(config.models, error), error)) {
    return ErrnoStatus(error.value(), "the folder of models, " + config.models);
  }
  std::unique_ptr<Service> service(new Service(std::move(config), std::move(backends), npu));
  ETHOSU_TRY(service->loader_.CheckConfig());
  return service;
}

Service::Service(Config config, std::vector<BackendSource> backends, Npu* npu)
    : config_(std::move(config)),
      npu_(npu),
      accounts_(config_, npu),
      loader_(config_, std::move(backends), npu),
      scheduler_({config_.cpu_workers, config_.threads}),
      objects_(config_.idle_expiry),
      loads_(kChoreThreads, kLoadNiceness),
      transfers_(kChoreThreads, 0),
      hasty_transfers_(kChoreThreads, 0) {}

bool Service::ready() const { return !closed_ && (!npu_ || npu_->health().serving()); }

Status Service::CheckOpen(const Principal& principal, const std::string& session) {
  return closed_ ? DaemonStopping() : objects_.CheckSession(principal.owner, session);
}

template <class T>
Result<Held<T>> Service::Keep(const Principal& principal, const std::string& session,
                              std::shared_ptr<T> object) {
  ETHOSU_ASSIGN(std::string handle, ObjectTable::NewHandle(T::kKind));
  ETHOSU_TRY(objects_.Add(principal.owner, {handle, session, object}));
  return Held<T>{std::move(handle), session, std::move(object)};
}

Status Service::Defer(Chore chore, Account& account, size_t bytes, std::function<void()> work) {
  ETHOSU_ASSIGN(Reservation charge,
                account.memory()->Reserve(bytes > kUnchargedBytes ? bytes : 0, "the request"));
  TaskPool& pool = chore == Chore::kLoad       ? loads_
                   : chore == Chore::kTransfer ? transfers_
                                               : hasty_transfers_;
  pool.Post(&account,
            [charge = std::make_shared<Reservation>(std::move(charge)), work = std::move(work)] {
              *charge = {};
              work();
            });
  return {};
}

Result<std::string> Service::OpenSession(const Principal& principal) {
  ETHOSU_TRY(CheckOpen(principal, {}));
  ETHOSU_ASSIGN(Ticket ticket, principal.account.Take(Resource::kSessions));
  ETHOSU_ASSIGN(std::string handle, ObjectTable::NewHandle(kSessionKind));
  ETHOSU_TRY(objects_.Add(principal.owner,
                          {handle, handle, std::make_shared<Session>(std::move(ticket))}));
  return handle;
}

void Service::CloseSession(const Principal& principal, const std::string& session) {
  loads_.Post(&principal.account, [removed = objects_.RemoveSession(session)] {});
}

Result<Held<Buffer>> Service::CreateBuffer(const Principal& principal, const std::string& session,
                                           uint64_t size, std::optional<bool> on_device) {
  ETHOSU_TRY(CheckOpen(principal, session));
  const bool device = on_device.value_or(npu_ && npu_->health().serving());
  if (device && !npu_)
    return FailedPrecondition("there is no device memory: the daemon has no NPU");
  ETHOSU_ASSIGN(auto buffer, Buffer::Create(principal.account, size, device ? npu_ : nullptr));
  return Keep(principal, session, std::move(buffer));
}

Result<Held<Network>> Service::LoadNetwork(const Principal& principal, const std::string& session,
                                           ModelSource source, LoadOptions options) {
  ETHOSU_TRY(CheckOpen(principal, session));
  ETHOSU_ASSIGN(auto network, Load(principal, std::move(source), std::move(options)));
  return Keep(principal, session, std::move(network));
}

// The file is always a private copy, so that nobody can change it once it has been checked.
Result<std::shared_ptr<Network>> Service::Load(const Principal& principal, ModelSource source,
                                               LoadOptions options) {
  Account& account = principal.account;
  Reservation charge;
  SharedBytes file;
  if (auto* bytes = std::get_if<std::string>(&source)) {
    ETHOSU_ASSIGN(charge, ReserveFile(account, bytes->size()));
    file = SharedBytes::Adopt(std::move(*bytes));
  } else if (const auto* range = std::get_if<BufferRange>(&source)) {
    ETHOSU_ASSIGN(const auto buffer, objects_.Find<Buffer>(principal.owner, range->buffer));
    ETHOSU_ASSIGN(const auto part, buffer.object->Range(range->offset, range->size));
    ETHOSU_ASSIGN(charge, ReserveFile(account, part.size()));
    file = SharedBytes::Adopt(std::vector(part.begin(), part.end()));
  } else {
    ETHOSU_ASSIGN(const ServedModel served,
                  FindServedModel(config_.models, std::get<ServedName>(source).name));
    ETHOSU_ASSIGN(charge, ReserveFile(account, served.bytes));
    ETHOSU_ASSIGN(file, ReadFile(served.path, served.bytes));
    if (options.label.empty()) options.label = served.name;
  }
  return loader_.Load(account, file, std::move(charge), options);
}

void Service::WithServedNetwork(const std::shared_ptr<const Principal>& principal,
                                const std::string& name, size_t request_bytes,
                                const std::function<void(Result<Held<Network>>)>& use) {
  Result<Held<Network>> loaded = ServeByName(*principal, name, /*load=*/false);
  if (!loaded.ok() || loaded->object) return use(std::move(loaded));
  const Status deferred = Defer(Chore::kLoad, principal->account, request_bytes,
                                [=, this] { use(ServeByName(*principal, name, /*load=*/true)); });
  if (!deferred.ok()) use(deferred);
}

// Without `load`, the result has no object unless the file's present version is loaded.
Result<Held<Network>> Service::ServeByName(const Principal& principal, const std::string& name,
                                           bool load) {
  ETHOSU_TRY(CheckOpen(principal, {}));
  ETHOSU_ASSIGN(const ServedModel served, FindServedModel(config_.models, name));
  const std::string handle = fmt::format("{}-{}/{}", Network::kKind, name, principal.owner);
  Result<Held<Network>> held = objects_.Find<Network>(principal.owner, handle);
  if (held.ok() && held->object->info()->served_version == served.version) return held;
  if (!load) return Held<Network>{};
  ETHOSU_ASSIGN(auto network,
                Load(principal, ServedName{name}, {.served_version = served.version}));
  ETHOSU_TRY(objects_.Add(principal.owner, {handle, {}, network}));
  return Held<Network>{handle, {}, std::move(network)};
}

Status Service::ResetNetwork(const Principal& principal, const std::string& handle,
                             std::function<void(const Status&)> done) {
  ETHOSU_ASSIGN(Held<Network> network, objects_.Find<Network>(principal.owner, handle));
  ETHOSU_ASSIGN(Ticket ticket, principal.account.Take(Resource::kInferences));
  const auto job =
      std::make_shared<Reset>(std::move(network.object), std::move(ticket), std::move(done));
  ETHOSU_TRY(scheduler_.Enqueue(job));
  scheduler_.Dispatch(*job, /*here=*/false);
  return {};
}

Result<std::shared_ptr<Job>> Service::Enqueue(const Principal& principal,
                                              const std::shared_ptr<Network>& network,
                                              InferenceRequest request, Inference::Done done) {
  ETHOSU_TRY(CheckOpen(principal, {}));
  ETHOSU_ASSIGN(std::shared_ptr<Job> job, Inference::Create(principal, objects_, network,
                                                            std::move(request), std::move(done)));
  ETHOSU_TRY(scheduler_.Enqueue(job));
  if (network->ClaimGrowth()) {
    loads_.Post(&network->account(), [this, weak = std::weak_ptr(network)] {
      if (const auto alive = weak.lock()) alive->Grow(scheduler_);
    });
  }
  return job;
}

Result<std::string> Service::Submit(const Principal& principal, const Held<Network>& network,
                                    InferenceRequest request, uint64_t id) {
  const auto submission = std::make_shared<Submission>(scheduler_, id);
  const auto complete = [submission](InferenceResult result) {
    submission->Complete(std::move(result));
  };
  ETHOSU_ASSIGN(const auto job, Enqueue(principal, network.object, std::move(request), complete));
  submission->Attach(job);
  const Result<Held<Submission>> held = Keep(principal, network.session, submission);
  if (!held.ok()) {
    submission->Cancel();
    return held.status();
  }
  scheduler_.Dispatch(*job, /*here=*/false);
  return held->handle;
}

}  // namespace ethosu::daemon
