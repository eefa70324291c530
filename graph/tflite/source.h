// A verified .tflite file.
#pragma once

#include "graph/flat/flat_file.h"
#include "tflite/schema_generated.h"

namespace ethosu::tflite {

using flat::IntsOf;
using flat::Length;

class Source : public flat::FlatFile {
 public:
  static Result<Source> Verify(SharedBytes file, MemoryBudget& budget);

  const Model& root() const { return *GetModel(data()); }

  Result<SharedBytes> Buffer(uint32_t index) const;

 private:
  explicit Source(FlatFile file) : FlatFile(std::move(file)) {}
};

}  // namespace ethosu::tflite
