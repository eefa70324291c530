// A program's man page and shell completion, made from its flags so that they cannot drift.
#pragma once

#include <span>

namespace CLI {
class App;
}

namespace ethosu {

// Answers `PROGRAM --man`, and `PROGRAM --complete WORD...` from the scripts in completion/.
// False if `arguments`, which are main's, ask for neither.
//
// In the app's footer, a line that ends in a colon starts a section of the page, and an indented
// line is kept as it is.
bool AnswerManualRequest(const CLI::App& app, int section, std::span<char* const> arguments);

}  // namespace ethosu
