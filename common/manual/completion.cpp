#include <algorithm>
#include <string_view>

#include "common/manual/interface.h"

namespace ethosu::manual {
namespace {

constexpr std::string_view kFileValues[] = {"FILE", "MODEL", "OUT", "PATH", "PROGRAM"};

class Candidates {
 public:
  explicit Candidates(std::string_view typed) : typed_(typed) {}

  void Add(const std::string& word, const std::string& help) {
    if (word.starts_with(typed_)) text_ += word + '\t' + help + '\n';
  }
  const std::string& text() const { return text_; }

 private:
  std::string_view typed_;
  std::string text_ = "words\n";
};

const Option* FindOption(const Interface& command, const std::string& name) {
  for (const Option& option : command.options) {
    if (std::ranges::count(option.names, name) > 0) return &option;
  }
  return nullptr;
}

std::string CompleteValue(const Option& option, std::string_view typed) {
  if (option.value == "DIR") return "folders\n";
  if (std::ranges::count(kFileValues, option.value) > 0) return "files\n";
  Candidates candidates(typed);
  for (const std::string& choice : option.choices) candidates.Add(choice, "");
  return candidates.text();
}

}  // namespace

std::string Complete(const Interface& program, std::span<const std::string> words) {
  if (words.empty()) return "words\n";
  const Interface* command = &program;
  const Option* awaited = nullptr;
  for (const std::string& word : words.first(words.size() - 1)) {
    // Bash makes three words of "--name=value".
    if (word == "=") continue;
    const auto next = std::ranges::find(command->commands, word, &Interface::name);
    if (awaited == nullptr && next != command->commands.end()) command = &*next;
    awaited = awaited == nullptr ? FindOption(*command, word) : nullptr;
    if (awaited != nullptr && awaited->value.empty()) awaited = nullptr;
  }
  const std::string typed = words.back() == "=" ? "" : words.back();
  if (awaited != nullptr) return CompleteValue(*awaited, typed);

  Candidates candidates(typed);
  if (!typed.starts_with('-')) {
    const auto positional = std::ranges::find(command->options, true, &Option::positional);
    if (positional != command->options.end()) return CompleteValue(*positional, typed);
    for (const Interface& next : command->commands) candidates.Add(next.name, next.summary);
    if (!command->commands.empty()) return candidates.text();
  }
  for (const Option& option : command->options) {
    for (const std::string& name : option.names) candidates.Add(name, option.help);
  }
  return candidates.text();
}

}  // namespace ethosu::manual
