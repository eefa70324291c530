#include "daemon/core/accounts.h"

#include <unistd.h>

#include <algorithm>

namespace ethosu::daemon {
namespace {

struct QuotaKind {
  std::string_view key;
  int Policy::*limit;
};

// In the order of Resource.
constexpr std::array<QuotaKind, kResourceCount> kQuotas = {{{"networks", &Policy::networks},
                                                            {"buffers", &Policy::buffers},
                                                            {"inferences", &Policy::inferences},
                                                            {"connections", &Policy::connections},
                                                            {"sessions", &Policy::sessions},
                                                            {"calls", &Policy::calls}}};

// One slow job may only mean that the daemon's thread was kept waiting.
constexpr int kOverrunsAllowed = 3;
// An account that overruns with ever new models waits so many times as long after each overrun.
constexpr size_t kModelsAllowed = 4;
constexpr int kPenalty = 100;
constexpr size_t kModelsRemembered = 1024;

std::string IdentityOf(const Credentials& credentials) {
  if (credentials.process) return fmt::format("uid {}", credentials.process->uid);
  if (!credentials.certificate.empty()) return "certificate " + credentials.certificate;
  return "anonymous";
}

}  // namespace

Account::Account(std::string name, const Policy& policy, std::shared_ptr<MemoryBudget> all_memory)
    : Tenant{policy.weight, policy.max_run_time},
      name_(std::move(name)),
      policy_(policy),
      memory_(MemoryBudget::Create("the memory quota of " + name_, policy.memory,
                                   std::move(all_memory))) {}

int Account::quota(Resource resource) const {
  return policy_.*kQuotas[static_cast<size_t>(resource)].limit;
}

Result<Ticket> Account::Take(Resource resource) {
  std::atomic<int>& used = used_[static_cast<size_t>(resource)];
  int count = used;
  do {
    if (count >= quota(resource)) {
      return ResourceExhausted("{} has reached its quota of {} {}", name_, quota(resource),
                               kQuotas[static_cast<size_t>(resource)].key);
    }
  } while (!used.compare_exchange_weak(count, count + 1));
  return Ticket(&used);
}

void Account::RecordNpuTime(const std::string& model_hash, Duration time) {
  if (policy_.max_npu_time == Duration::zero() || time == Duration::zero()) return;
  const std::lock_guard lock(mutex_);
  if (time <= policy_.max_npu_time) {
    overruns_.erase(model_hash);
    return;
  }
  if (overruns_.size() == kModelsRemembered) overruns_.erase(overruns_.begin());
  ++overruns_[model_hash];
  if (overruns_.size() > kModelsAllowed) barred_until_ = Clock::now() + kPenalty * time;
}

Status Account::CheckNpuTime(const std::string& model_hash) {
  if (policy_.max_npu_time == Duration::zero()) return {};
  const std::lock_guard lock(mutex_);
  if (Clock::now() < barred_until_) {
    return ResourceExhausted(
        "{} must wait for the NPU: too many of its models have broken max_npu_time_ms", name_);
  }
  const auto found = overruns_.find(model_hash);
  if (found == overruns_.end() || found->second < kOverrunsAllowed) return {};
  return FailedPrecondition(
      "this model holds the NPU for more than the {} ms at a time that {} may (max_npu_time_ms in "
      "the daemon's configuration); load it with CPU backends only",
      policy_.max_npu_time.count(), name_);
}

Accounts::Accounts(const Config& config)
    : config_(config), memory_(MemoryBudget::Create("the daemon's memory", config.memory)) {}

const AccountRule* Accounts::RuleFor(const ListenerConfig& listener,
                                     const Credentials& credentials) const {
  const auto first = [&](const auto& matches) {
    const auto found = std::ranges::find_if(config_.accounts, matches);
    return found == config_.accounts.end() ? nullptr : &*found;
  };
  if (!listener.account.empty()) {
    return first([&](const AccountRule& rule) { return rule.name == listener.account; });
  }
  if (!credentials.certificate.empty()) {
    return first(
        [&](const AccountRule& rule) { return rule.certificate == credentials.certificate; });
  }
  if (!credentials.process) return nullptr;
  const Process& process = *credentials.process;
  const AccountRule* own = first([&](const AccountRule& rule) { return rule.uid == process.uid; });
  return own ? own : first([&](const AccountRule& rule) {
    return rule.gid &&
           (rule.gid == process.gid || std::ranges::count(process.groups, *rule.gid) > 0);
  });
}

std::shared_ptr<const Principal> Accounts::Identify(const ListenerConfig& listener,
                                                    const Credentials& credentials) {
  const std::string identity = IdentityOf(credentials);
  const AccountRule* rule = RuleFor(listener, credentials);
  const std::optional<Process>& process = credentials.process;
  const bool administrator =
      listener.account.empty() && process && (process->uid == 0 || process->uid == geteuid());
  const std::string name = rule ? "account " + rule->name : identity;
  Policy policy = rule ? rule->policy : config_.defaults;
  if (!rule && administrator) policy.max_priority = Priority::kUrgent;

  const std::lock_guard lock(mutex_);
  Account& account = accounts_.try_emplace(name, name, policy, memory_).first->second;
  return std::make_shared<const Principal>(Principal{account, identity + " on " + listener.address,
                                                     listener.address, process, administrator});
}

Account& Accounts::Own(const std::string& name) {
  const std::lock_guard lock(mutex_);
  return accounts_.try_emplace(name, name, Policy{.memory = config_.memory}, memory_).first->second;
}

std::vector<const Account*> Accounts::All() const {
  const std::lock_guard lock(mutex_);
  std::vector<const Account*> all;
  all.reserve(accounts_.size());
  for (const auto& [name, account] : accounts_) all.push_back(&account);
  return all;
}

}  // namespace ethosu::daemon
