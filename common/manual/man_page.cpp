#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <string_view>

#include "common/manual/interface.h"

namespace ethosu::manual {
namespace {

// As roff must be given it to print it unchanged.
std::string Escape(std::string_view text) {
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char c : text) {
    escaped += c == '\\' ? "\\e" : c == '-' ? "\\-" : c == '\'' ? "\\(aq" : std::string(1, c);
  }
  return escaped;
}

std::string Capitals(std::string_view text) {
  std::string capitals;
  for (const unsigned char c : text) capitals += static_cast<char>(std::toupper(c));
  return Escape(capitals);
}

std::string Bold(std::string_view text) { return "\\fB" + Escape(text) + "\\fR"; }
std::string Italic(std::string_view text) { return "\\fI" + Escape(text) + "\\fR"; }

std::string Synopsis(const std::string& invocation, const Interface& command) {
  std::string line = fmt::format("{} [{}]", Bold(invocation), Italic("OPTION..."));
  for (const Option& option : command.options) {
    if (!option.required && !option.positional) continue;
    line +=
        " " + (option.positional ? "" : Bold(option.names.front()) + " ") + Italic(option.value);
  }
  return line + (command.commands.empty() ? "" : " " + Italic("COMMAND")) + "\n";
}

std::string Entry(const Option& option) {
  std::vector<std::string> names(option.names.size());
  std::ranges::transform(option.names, names.begin(), Bold);
  std::string head = fmt::format("{}", fmt::join(names, ", "));
  if (!option.value.empty()) head += (head.empty() ? "" : " ") + Italic(option.value);
  std::string text = option.help + ".";
  if (!option.choices.empty()) text += fmt::format(" One of {}.", fmt::join(option.choices, ", "));
  if (!option.preset.empty()) text += fmt::format(" The default is {}.", option.preset);
  return fmt::format(".TP\n{}\n{}\n", head, Escape(text));
}

std::string CommandSection(const Interface& program, const Interface& command) {
  std::string text =
      fmt::format(".SS {}\n{}.PP\n{}.\n", Escape(command.name),
                  Synopsis(program.name + " " + command.name, command), Escape(command.summary));
  for (const Option& option : command.options) {
    const auto same = [&](const Option& common) { return Entry(common) == Entry(option); };
    if (std::ranges::none_of(program.options, same)) text += Entry(option);
  }
  return text;
}

std::string FooterSections(std::string_view footer) {
  std::string text;
  while (!footer.empty()) {
    const std::string_view line = footer.substr(0, footer.find('\n'));
    footer.remove_prefix(std::min(line.size() + 1, footer.size()));
    if (line.starts_with("  ")) {
      text += ".nf\n" + Escape(line.substr(2)) + "\n.fi\n";
    } else if (line.ends_with(':')) {
      text += ".SH " + Capitals(line.substr(0, line.size() - 1)) + "\n";
    } else if (!line.empty()) {
      text += Escape(line) + "\n";
    }
  }
  return text;
}

}  // namespace

std::string ManPage(const Interface& program, int section) {
  std::string page = fmt::format(".TH {} {} \"\" ethosud\n.SH NAME\n{} \\- {}\n.SH SYNOPSIS\n{}",
                                 Capitals(program.name), section, Escape(program.name),
                                 Escape(program.summary), Synopsis(program.name, program));
  page += ".SH OPTIONS\n";
  for (const Option& option : program.options) page += Entry(option);
  if (!program.commands.empty()) page += ".SH COMMANDS\n";
  for (const Interface& command : program.commands) page += CommandSection(program, command);
  return page + FooterSections(program.footer);
}

}  // namespace ethosu::manual
