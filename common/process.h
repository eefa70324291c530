#pragma once

#include <string>
#include <vector>

#include "common/status.h"

namespace ethosu {

// Runs `program` with no shell, with `words` as its arguments from the 0th on, and with `output` as
// its standard output. Gives the status that waitpid reports, or kNotFound if there is no program.
Result<int> RunProgram(const std::string& program, std::vector<std::string> words, int output);

}  // namespace ethosu
