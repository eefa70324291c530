#pragma once

#include "graph/tflite/reader.h"

namespace ethosu {

// Whether the file has the mark of a TOSA graph. It may still be damaged.
bool IsTosaFile(const SharedBytes& file);

// Reads a .tflite or a .tosa file, whichever its bytes say that it is. See ReadTflite.
Result<std::shared_ptr<const Model>> ReadModel(const SharedBytes& file, MemoryBudget& budget);

}  // namespace ethosu
