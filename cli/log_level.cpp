// ethosu-cli log-level: shows or changes what the daemon logs.
#include "cli/command.h"
#include "cli/output.h"
#include "ethosu/admin.h"

namespace ethosu::cli {
namespace {

class LogLevel final : public Command {
 public:
  std::vector<Flag> flags() override {
    return {{.names = "level",
             .value = &level_,
             .help = "The new level; leave it out to see the present one",
             .placeholder = "LEVEL",
             .choices = {"trace", "debug", "info", "warning", "error"}}};
  }

  int Run(const Context& context) override {
    const Admin admin(context.device);
    const std::string before = level_.empty() ? admin.log_level() : admin.set_log_level(level_);
    const std::string& now = level_.empty() ? before : level_;
    if (context.json) {
      PrintJson(Json::Object({{"level", now}, {"previous", before}}));
    } else {
      PrintText(now == before ? now : fmt::format("{} (was {})", now, before));
    }
    return 0;
  }

 private:
  std::string level_;
};

}  // namespace

std::unique_ptr<Command> MakeLogLevel() { return std::make_unique<LogLevel>(); }

}  // namespace ethosu::cli
