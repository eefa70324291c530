#include "daemon/core/service.h"

#include <cstring>
#include <future>

#include "backends/ref/ref_backend.h"
#include "common/interruption.h"
#include "tests/support/catch.h"
#include "tests/support/model_builder.h"

namespace ethosu::daemon {
namespace {

using namespace std::chrono_literals;
using testing::CheckFails;
using testing::Must;

constexpr int kElements = 1000;

// Adds `addend` to each element.
std::string AdderFile(int32_t addend) {
  const TensorType type{DType::kInt32, {kElements}};
  testing::ModelBuilder model;
  model.Output(model.Add(
      "ADD", {model.Input(type), model.Constant(type, std::vector(kElements, addend))}, type));
  const SharedBytes file = model.Build();
  return {file.As<char>().begin(), file.As<char>().end()};
}

// The reference backend, which counts its compilations and can be held up in one.
class WatchedBackend final : public Backend {
 public:
  std::string_view name() const override { return "ref"; }
  Status Supports(const PreparedNode& node, std::span<const Tensor> tensors) const override {
    return inner_->Supports(node, tensors);
  }
  Result<std::unique_ptr<Workload>> Compile(const Subgraph& part,
                                            const CompileOptions& options) const override {
    ETHOSU_ASSIGN(const Reservation working, options.budget.Reserve(working_bytes, "compiling"));
    ++compiled;
    compiled.notify_all();
    held.wait(true);
    return inner_->Compile(part, options);
  }

  mutable std::atomic<int> compiled = 0;
  std::atomic<bool> held = false;
  size_t working_bytes = 0;

 private:
  std::unique_ptr<Backend> inner_ = CreateRefBackend();
};

class Rig {
 public:
  Rig() { StartLog(LogLevel::kError); }

  std::shared_ptr<const Principal> User(uid_t uid) {
    return service->accounts().Identify({"unix:/test"}, {Process{uid}});
  }

  Held<Network> Load(const Principal& user, int32_t addend, const std::string& session = {}) {
    return Must(service->LoadNetwork(user, session, AdderFile(addend), {}));
  }

  std::future<InferenceResult> Start(const Principal& user, const Held<Network>& network,
                                     int32_t value, bool here = false) {
    const std::vector<int32_t> values(kElements, value);
    InferenceRequest request;
    request.inputs.push_back(
        {.data = {reinterpret_cast<const char*>(values.data()), 4 * kElements}});
    const auto promise = std::make_shared<std::promise<InferenceResult>>();
    std::future<InferenceResult> future = promise->get_future();
    const auto job = service->Enqueue(
        user, network.object, std::move(request),
        [promise](InferenceResult result) { promise->set_value(std::move(result)); });
    if (job.ok()) service->scheduler().Dispatch(**job, here);
    if (!job.ok()) promise->set_value({job.status()});
    return future;
  }

  // The last element of the output, or -1.
  static int32_t Answer(std::future<InferenceResult> future) {
    const InferenceResult result = future.get();
    int32_t value = -1;
    if (result.status.ok())
      std::memcpy(&value, &result.outputs.at(0).data.at(4 * kElements - 4), 4);
    return value;
  }

  std::shared_ptr<WatchedBackend> backend = std::make_shared<WatchedBackend>();
  std::unique_ptr<Service> service = Must(Service::Create(
      {.cpu_workers = 3}, {{"ref", [this] { return StartedBackend{backend}; }}}, nullptr));
  std::shared_ptr<const Principal> alice = User(61000);
  std::shared_ptr<const Principal> bob = User(61001);
};

TEST_CASE_METHOD(Rig, "users share a plan, and each is charged for it once, while it holds it") {
  const auto used = [](const auto& user) { return user->account.memory()->used(); };
  const auto unload = [&](const auto& user, const std::string& handle) {
    Must(service->objects().Remove<Network>(user->owner, handle));
  };
  const std::string first = Load(*alice, 1).handle;
  const size_t one = used(alice);
  CHECK(one > AdderFile(1).size());
  const std::string second = Load(*alice, 1).handle;
  CHECK(used(alice) - one <= one - AdderFile(1).size());
  const std::string third = Load(*bob, 1).handle;
  CHECK(used(bob) == one);
  CHECK(backend->compiled == 1);

  unload(alice, first);
  unload(alice, second);
  CHECK(used(alice) == 0);
  CHECK(Answer(Start(*bob, Must(service->objects().Find<Network>(bob->owner, third)), 5, true)) ==
        6);
  unload(bob, third);
  CHECK(service->accounts().memory().used() == 0);
  Load(*bob, 1);
  CHECK(backend->compiled == 2);
}

TEST_CASE_METHOD(Rig,
                 "a load that is stuck delays no inference, and its session may end under it") {
  const Held<Network> running = Load(*alice, 1);
  const std::string session = Must(service->OpenSession(*bob));
  backend->held = true;
  auto load = std::async(std::launch::async, [&] {
    return service->LoadNetwork(*bob, session, AdderFile(2), {}).status();
  });
  backend->compiled.wait(1);
  CHECK(Answer(Start(*alice, running, 7)) == 8);

  service->CloseSession(*bob, session);
  backend->held = false;
  backend->held.notify_all();
  CheckFails(load.get(), Code::kNotFound, "no session");
  CHECK(bob->account.memory()->used() == 0);
  CHECK(bob->account.used(Resource::kNetworks) == 0);
}

TEST_CASE_METHOD(Rig, "a load counts against its quota while it works, and can be ended") {
  backend->working_bytes = 10 << 20;
  backend->held = true;
  std::atomic<bool> gone = false;
  auto load = std::async(std::launch::async, [&] {
    const InterruptionScope scope(gone, Cancelled("it has gone"));
    return service->LoadNetwork(*bob, {}, AdderFile(2), {}).status();
  });
  backend->compiled.wait(0);
  CHECK(bob->account.memory()->used() > backend->working_bytes);
  CHECK(service->accounts().memory().used() > backend->working_bytes);

  const bool by_caller = GENERATE(true, false);
  by_caller ? gone.store(true) : service->Close();
  backend->held = false;
  backend->held.notify_all();
  CheckFails(load.get(), by_caller ? Code::kCancelled : Code::kUnavailable,
             by_caller ? "it has gone" : "stopping");
  CHECK(service->accounts().memory().used() == 0);
}

TEST_CASE_METHOD(Rig, "a hasty transfer overtakes its own account's bulk, and everybody else's") {
  std::promise<void> overtaken;
  const std::shared_future<void> done = overtaken.get_future().share();
  for (uid_t uid = 61000; uid < 61010; ++uid) {
    Must(service->Defer(Chore::kTransfer, User(uid)->account, 0, [done] { done.wait(); }));
  }
  Must(service->Defer(Chore::kHastyTransfer, alice->account, 0, [&] { overtaken.set_value(); }));
  CHECK(done.wait_for(5min) == std::future_status::ready);
  service.reset();
}

TEST_CASE_METHOD(Rig, "a new configuration applies at once to accounts that exist") {
  const auto box = [&] { return service->accounts().Identify({.account = "box"}, {Process{0}}); };
  const Held<Network> network = Load(*alice, 1);
  service->accounts().Reconfigure(
      {.defaults = {.weight = 2, .networks = 0}, .accounts = {{"box", {.weight = 7}}}});
  CHECK(alice->account.weight == 2);
  CheckFails(service->LoadNetwork(*alice, {}, AdderFile(1), {}), Code::kResourceExhausted, "of 0");
  CHECK(Answer(Start(*alice, network, 1)) == 2);
  CHECK(box()->account.weight == 7);

  service->accounts().Reconfigure({});
  CHECK(box()->account.weight == 1);
  CHECK(box()->account.policy().max_priority == Priority::kNormal);
  CHECK(User(0)->account.policy().max_priority == Priority::kUrgent);
}

TEST_CASE_METHOD(Rig, "threads that share networks each get their own answers") {
  const std::array networks = {Load(*alice, 1000), Load(*alice, 2000)};
  std::vector<std::future<int>> clients;
  clients.reserve(6);
  for (int client = 0; client < 6; ++client) {
    clients.push_back(std::async(std::launch::async, [&, client] {
      int wrong = 0;
      for (int i = 0; i < 100; ++i) {
        auto first = Start(*alice, networks[0], client * 100 + i);
        auto second = Start(*alice, networks[1], client * 100 + i, /*here=*/true);
        wrong += Answer(std::move(first)) != 1000 + client * 100 + i;
        wrong += Answer(std::move(second)) != 2000 + client * 100 + i;
      }
      return wrong;
    }));
  }
  for (auto& client : clients) CHECK(client.get() == 0);
  CHECK(alice->account.succeeded == 1200);
  CHECK(alice->account.used(Resource::kInferences) == 0);
}

TEST_CASE("one user's tasks run in order, and do not hold up another's") {
  std::string order;
  std::promise<void> other_ran;
  {
    TaskPool pool(2, 0);
    pool.Post(&order, [&] {
      other_ran.get_future().wait();
      order += '1';
    });
    pool.Post(&order, [&] { order += '2'; });
    pool.Post(&other_ran, [&] {
      order += 'o';
      other_ran.set_value();
    });
  }
  CHECK(order == "o12");
}

struct Thing : Object {
  static constexpr std::string_view kKind = "thing";
  void Revoke() override { revoked->set_value(); }
  std::promise<void>* revoked = nullptr;
};

TEST_CASE("an object expires only if it has no session and nobody works with it") {
  std::array<std::promise<void>, 3> revoked;
  const auto thing = [&](int index) {
    auto made = std::make_shared<Thing>();
    made->revoked = &revoked[index];
    return made;
  };
  ObjectTable table(1ms);
  const auto busy = thing(0);
  Must(table.Add("me", {"session-1", "session-1", std::make_shared<Object>()}));
  Must(table.Add("me", {"thing-busy", "", busy}));
  Must(table.Add("me", {"thing-leased", "session-1", thing(1)}));
  Must(table.Add("me", {"thing-idle", "", thing(2)}));
  revoked[2].get_future().wait();
  CheckFails(table.Find<Thing>("me", "thing-idle"), Code::kNotFound, "expired");
  Must(table.Find<Thing>("me", "thing-busy"));
  Must(table.Find<Thing>("me", "thing-leased"));
  CheckFails(table.Find<Thing>("you", "thing-leased"), Code::kNotFound, "no thing");
  CheckFails(table.Find<Thing>("me", "session-1"), Code::kNotFound, "no thing");
}

}  // namespace
}  // namespace ethosu::daemon
