#include "daemon/system/watchdog.h"

#include "daemon/system/manager.h"

namespace ethosu::daemon {
namespace {

// So a probe may take most of the limit.
constexpr int kProbesInLimit = 6;

// Urgent, so that load does not hold it up.
class Heartbeat final : public Job {
 public:
  Heartbeat(Tenant& tenant, std::atomic<bool>& probing)
      : Job(tenant, std::make_shared<Lane>(/*ordered=*/false), Processor::kCpu,
            {Priority::kUrgent}),
        probing_(probing) {}

 private:
  Result<Progress> Run(int, ThreadTeam&, const std::atomic<bool>&) override {
    return Progress::kDone;
  }
  void Abandon(int) override {}
  void Finish(const Status& status) override {
    if (status.ok()) Notify("WATCHDOG=1");
    probing_ = false;
  }

  std::atomic<bool>& probing_;
};

}  // namespace

Watchdog::Watchdog(Service& service)
    : service_(service), limit_(WatchdogLimit()), next_(limit_ ? Clock::now() : kNever) {}

void Watchdog::Probe(const Post& post) {
  next_ = Clock::now() + *limit_ / kProbesInLimit;
  if (probing_.exchange(true)) return;
  post([this] {
    const auto job = std::make_shared<Heartbeat>(tenant_, probing_);
    // It refuses only once the daemon is stopping.
    if (service_.scheduler().Enqueue(job).ok()) service_.scheduler().Dispatch(*job, /*here=*/false);
  });
}

}  // namespace ethosu::daemon
