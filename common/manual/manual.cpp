#include "common/manual/manual.h"

#include <CLI/App.hpp>
#include <cstdio>

#include "common/manual/interface.h"

namespace ethosu {
namespace {

// The parser writes "NAME", and then ":{a,b}" for choices or ":REMARK" for another check.
void ReadValue(const std::string& type, manual::Option& option) {
  option.value = type.substr(0, type.find(':'));
  if (option.value.empty()) option.value = "VALUE";
  const size_t open = type.find('{');
  if (open == std::string::npos) return;
  std::istringstream list(type.substr(open + 1, type.find('}') - open - 1));
  for (std::string choice; std::getline(list, choice, ',');) option.choices.push_back(choice);
}

manual::Option Describe(const CLI::Option& flag) {
  manual::Option option{.positional = flag.get_positional(),
                        .required = flag.get_required(),
                        .help = flag.get_description()};
  for (const std::string& name : flag.get_snames()) option.names.push_back("-" + name);
  for (const std::string& name : flag.get_lnames()) option.names.push_back("--" + name);
  if (flag.get_items_expected_min() == 0) return option;
  ReadValue(flag.get_type_name(), option);
  option.preset = flag.get_default_str();
  return option;
}

manual::Interface Describe(const CLI::App& app) {
  manual::Interface result{app.get_name(), app.get_description(), app.get_footer()};
  for (const CLI::Option* flag : app.get_options()) result.options.push_back(Describe(*flag));
  for (const CLI::App* command : app.get_subcommands(nullptr)) {
    result.commands.push_back(Describe(*command));
  }
  return result;
}

}  // namespace

bool AnswerManualRequest(const CLI::App& app, int section, std::span<char* const> arguments) {
  const std::string_view request = arguments.size() > 1 ? arguments[1] : "";
  if (request != "--man" && request != "--complete") return false;
  const std::vector<std::string> words(arguments.begin() + 2, arguments.end());
  const std::string answer = request == "--man" ? manual::ManPage(Describe(app), section)
                                                : manual::Complete(Describe(app), words);
  std::fputs(answer.c_str(), stdout);
  return true;
}

}  // namespace ethosu
