#pragma once

#include <string>
#include <vector>

#include "backends/backend_source.h"

namespace ethosu {

// Appends a source for each NAME.so in `folders`, and loads none of them. What cannot have a name
// of its own, such as a second file of one name, is listed under its path, and fails to start.
void AddPlugins(const std::vector<std::string>& folders, std::vector<BackendSource>& sources);

}  // namespace ethosu
