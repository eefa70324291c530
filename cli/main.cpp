#include <CLI/CLI.hpp>
#include <cstdio>
#include <exception>
#include <type_traits>

#include "cli/command.h"
#include "cli/output.h"
#include "common/manual/manual.h"
#include "ethosu/error.h"

namespace ethosu::cli {
namespace {

constexpr int kUsageStatus = 2;

constexpr char kFooter[] = R"(Examples:
  ethosu-cli run model.tflite -i picture.jpg -l labels.txt
  ethosu-cli run detector.tflite -i pictures/ --draw marked/
  ethosu-cli compare model_vela.tflite --source model.tflite

Environment:
  ETHOSU_SERVER       Where the daemon listens, unless --server says
  ETHOSU_CERTIFICATE  For tcp:HOST:PORT, the PEM file of this client's certificate
  ETHOSU_KEY          That of its key
  ETHOSU_CA           That of the authority behind the daemon's certificate

Exit status:
  0 success, 1 a failure or a difference, 2 wrong usage

See also:
  ethosu-cli COMMAND --help, ethosud(8))";

template <class Value>
void AddOption(CLI::App& app, const Flag& flag, Value& value) {
  CLI::Option* option = app.add_option(flag.names, value, flag.help);
  option->required(flag.required)->type_name(flag.placeholder);
  if (flag.commas) option->delimiter(',')->allow_extra_args(false);
  if (!flag.choices.empty()) option->check(CLI::IsMember(flag.choices));
  if constexpr (std::is_same_v<Value, int64_t>) {
    option->check(CLI::Range(flag.min, flag.max).description(""));
  }
  if constexpr (std::is_arithmetic_v<Value> || std::is_same_v<Value, std::string>) {
    if (value != Value()) option->capture_default_str();
  }
}

void AddOption(CLI::App& app, const Flag& flag, bool& value) {
  app.add_flag(flag.names, value, flag.help);
}

void AddFlags(CLI::App& app, const std::vector<Flag>& flags) {
  for (const Flag& flag : flags) {
    std::visit([&](auto* value) { AddOption(app, flag, *value); }, flag.value);
  }
}

int Execute(Command& command, const Context& context) {
  try {
    const int status = command.Run(context);
    Flush();
    return status;
  } catch (const Error& error) {
    ReportFailure(error, context.json);
  } catch (const std::exception& error) {
    ReportFailure(Error(ErrorCode::kInternal, error.what()), context.json);
  }
  return 1;
}

// The parser has set no flag when it fails, so this looks for --json itself.
int RefuseUsage(const std::string& problem, std::span<char* const> arguments) {
  const auto given = [&](std::string_view word) {
    return std::find(arguments.begin(), arguments.end(), word) != arguments.end();
  };
  // The only flag of inference_runner's that has no meaning here.
  const std::string message = given("--index") ? "--index names a model inside the NPU's firmware, "
                                                 "which ethosud cannot check; give its file with -n"
                                               : problem + " (see --help)";
  if (given("--json")) {
    PrintJson(Json::Object({{"error", ToJson(Error(ErrorCode::kInvalidArgument, message))}}));
  }
  Complain(message);
  return kUsageStatus;
}

int Main(int argc, char** argv) {
  Context context;
  const std::vector<Flag> common = {
      {"--server", &context.device.server,
       "Where the daemon listens (default: $ETHOSU_SERVER, or unix:/run/ethosu/ethosud.sock)",
       "ADDRESS"},
      {"--json", &context.json, "Print JSON"}};

  CLI::App app("Runs and examines models through ethosud.", "ethosu-cli");
  app.set_version_flag("--version", ETHOSU_VERSION);
  app.require_subcommand(0, 1);
  AddFlags(app, common);
  const std::vector<CommandEntry> commands = AllCommands();
  for (const CommandEntry& entry : commands) {
    CLI::App& subcommand = *app.add_subcommand(entry.name, entry.summary);
    AddFlags(subcommand, entry.command->flags());
    AddFlags(subcommand, common);
  }

  // After the commands, which would inherit it.
  app.footer(kFooter);

  const std::span<char* const> arguments(argv, argc);
  if (AnswerManualRequest(app, 1, arguments)) return 0;
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    return RefuseUsage(error.what(), arguments);
  }
  for (const CommandEntry& entry : commands) {
    if (app.got_subcommand(entry.name)) return Execute(*entry.command, context);
  }
  std::fputs(app.help().c_str(), stderr);
  return kUsageStatus;
}

}  // namespace
}  // namespace ethosu::cli

int main(int argc, char** argv) { return ethosu::cli::Main(argc, argv); }
