// ethosu-cli metrics: the daemon's metrics, in Prometheus's text format.
#include "cli/command.h"
#include "cli/output.h"
#include "ethosu/admin.h"

namespace ethosu::cli {
namespace {

class Metrics final : public Command {
 public:
  std::vector<Flag> flags() override { return {}; }

  int Run(const Context& context) override {
    const std::string text = Admin(context.device).metrics();
    if (context.json) {
      PrintJson(Json::Object({{"metrics", text}}));
      return 0;
    }
    for (std::string_view rest = text; !rest.empty();) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      PrintText(line);
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    }
    return 0;
  }
};

}  // namespace

std::unique_ptr<Command> MakeMetrics() { return std::make_unique<Metrics>(); }

}  // namespace ethosu::cli
