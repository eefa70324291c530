#include "daemon/core/plan_cache.h"

#include <algorithm>

#include "common/interruption.h"
#include "daemon/core/backend_set.h"
#include "daemon/core/device_meter.h"
#include "graph/read_model.h"

namespace ethosu::daemon {
namespace {

// One account's hold on a shared value.
struct Holding {
  Reservation memory;
  Reservation device_memory;
  std::shared_ptr<const void> value;
};

struct MeteredPlan {
  std::optional<DeviceMeter> meter;
  std::shared_ptr<const Plan> plan;
};

std::string KeyOf(const Model& model, const PlanOptions& options) {
  std::string key = fmt::format("{} {} {}", model.hash, options.threads, options.trusted);
  for (const Backend* backend : options.backends) key.append(" ").append(backend->name());
  for (const Shape& shape : options.input_shapes) key += ToString(shape);
  return key + '\n' + options.signature;
}

// What is built against it counts as the account's as it grows, and can later be shared.
std::shared_ptr<MemoryBudget> BudgetToBuild(const Account& account) {
  return MemoryBudget::Create("a load", SIZE_MAX, account.memory());
}

}  // namespace

Result<std::shared_ptr<const Model>> PlanCache::Read(Account& account, const SharedBytes& file,
                                                     Reservation file_charge) {
  const std::shared_ptr<MemoryBudget> budget = BudgetToBuild(account);
  ETHOSU_ASSIGN(const std::shared_ptr<const Model> model, ReadModel(file, *budget));
  ETHOSU_TRY(CheckInterruption());
  budget->Detach();
  file_charge = {};
  ETHOSU_ASSIGN(const auto held, Hold(account, model->hash, {model, file.size() + budget->used()}));
  return std::static_pointer_cast<const Model>(held);
}

Result<std::shared_ptr<const Plan>> PlanCache::Compile(Account& account,
                                                       std::shared_ptr<const Model> model,
                                                       const PlanOptions& options) {
  const std::string key = KeyOf(*model, options);
  Built plan = {Find(key)};
  if (!plan.value) {
    ETHOSU_ASSIGN(plan, Build(account, model->hash, options));
  }
  ETHOSU_ASSIGN(const auto held, Hold(account, key, plan));
  const auto both =
      std::make_shared<std::pair<decltype(model), decltype(plan.value)>>(std::move(model), held);
  return std::shared_ptr<const Plan>(both, static_cast<const Plan*>(held.get()));
}

Result<PlanCache::Built> PlanCache::Build(const Account& account, const std::string& hash,
                                          PlanOptions options) {
  const auto metered = std::make_shared<MeteredPlan>();
  for (const Backend*& backend : options.backends) {
    if (backend->name() == kNpuBackend) backend = &metered->meter.emplace(*backend);
  }
  const std::shared_ptr<MemoryBudget> budget = BudgetToBuild(account);
  // The plan may outlast this account's interest, so it must not keep the account's hold.
  auto model = std::static_pointer_cast<const Model>(Find(hash));
  ETHOSU_ASSIGN(metered->plan, Plan::Compile(std::move(model), options, *budget));
  // A backend may have taken an interruption for a reason to do without an optimisation.
  ETHOSU_TRY(CheckInterruption());
  budget->Detach();
  return Built{
      {metered, metered->plan.get()}, budget->used(), metered->meter ? metered->meter->Close() : 0};
}

std::shared_ptr<const void> PlanCache::Find(const std::string& key) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(key);
  return found == entries_.end() ? nullptr : found->second.value.lock();
}

// The value under `key`, which becomes `fresh` if there is none.
Result<std::shared_ptr<const void>> PlanCache::Hold(Account& account, const std::string& key,
                                                    const Built& fresh) {
  std::shared_ptr<const void> value;
  const std::lock_guard lock(mutex_);
  std::erase_if(entries_, [](const auto& item) { return item.second.value.expired(); });
  Entry& entry = entries_[key];
  value = entry.value.lock();
  if (!value) {
    value = fresh.value;
    entry = {fresh.value, fresh.bytes, fresh.device_bytes};
  }
  if (auto held = entry.holders[&account].lock()) return held;
  const auto holding = std::make_shared<Holding>(Holding{.value = value});
  ETHOSU_ASSIGN(holding->memory, account.memory()->Reserve(entry.bytes, "the model"));
  ETHOSU_ASSIGN(holding->device_memory,
                account.device_memory()->Reserve(entry.device_bytes, "the model"));
  std::shared_ptr<const void> held(holding, value.get());
  entry.holders[&account] = held;
  return held;
}

}  // namespace ethosu::daemon
