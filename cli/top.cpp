// ethosu-cli top: a live view of the processors, users, clients and networks.
#include <optional>
#include <thread>

#include "cli/activity.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/screen.h"
#include "client/failure.h"

namespace ethosu::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto kFirstInterval = 250ms;

class Monitor {
 public:
  explicit Monitor(const DeviceOptions& options) : device_(options), last_(device_.usage()) {}

  const std::string& server() const { return device_.server(); }

  // Since the last call. After a failure, since the start of the daemon that answers next.
  Activity Next() {
    const Usage before = std::exchange(last_, {});
    last_ = device_.usage();
    return {before, last_, device_.capabilities()};
  }

 private:
  const Device device_;
  Usage last_;
};

std::vector<std::string> NextFrame(Monitor& monitor) {
  try {
    return monitor.Next().Lines(monitor.server());
  } catch (const Error& error) {
    return {error.what(), "Waiting for it to come back."};
  }
}

class Top final : public Command {
 public:
  std::vector<Flag> flags() override {
    return {{"-d,--interval", &seconds_, "The time between readings", "SECONDS"},
            {"--count", &count_,
             "Print this many readings one after another, or with 0 go on for ever. Without it, a "
             "terminal gets a live view, and anything else one reading",
             "N"}};
  }

  int Run(const Context& context) override {
    if (!(seconds_ >= 0.01 && seconds_ <= 86400)) {
      Throw(InvalidArgument("--interval takes 0.01 to 86400 seconds"));
    }
    const std::chrono::milliseconds interval(static_cast<int64_t>(seconds_ * 1000));
    Monitor monitor(context.device);
    if (count_ == kUnset && !context.json && Screen::Available()) {
      Watch(monitor, interval);
    } else {
      Print(monitor, interval, context.json);
    }
    return 0;
  }

 private:
  static constexpr int64_t kUnset = -1;

  static void Watch(Monitor& monitor, std::chrono::milliseconds interval) {
    const Screen screen;
    for (auto wait = std::min(interval, kFirstInterval); screen.Wait(wait); wait = interval) {
      std::vector<std::string> lines = NextFrame(monitor);
      lines.front() += " (q quits)";
      screen.Show(lines);
    }
  }

  void Print(Monitor& monitor, std::chrono::milliseconds interval, bool json) const {
    for (int64_t done = 0; count_ == 0 || done < std::max<int64_t>(count_, 1); ++done) {
      std::this_thread::sleep_for(interval);
      const Activity activity = monitor.Next();
      if (json) {
        PrintJson(activity.ToJson());
      } else {
        if (done > 0) PrintText("");
        for (const std::string& line : activity.Lines(monitor.server())) PrintText(line);
      }
      Flush();
    }
  }

  double seconds_ = 1;
  int64_t count_ = kUnset;
};

}  // namespace

std::unique_ptr<Command> MakeTop() { return std::make_unique<Top>(); }

}  // namespace ethosu::cli
