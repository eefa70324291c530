#pragma once

#include "graph/flat/flat_file.h"
#include "tosa/schema_generated.h"

namespace ethosu::tosa {

// Both leave the value out.
Result<Tensor> ReadTensor(const stored::Tensor& stored);
Result<Tensor> ReadTensor(const stored::Sizes& stored);

// For a constant that ReadTensor gave this `type`.
Result<SharedBytes> ReadValue(const stored::Tensor& stored, const TensorType& type,
                              flat::FlatFile& file);
Result<SharedBytes> ReadValue(const stored::Sizes& stored, const TensorType& type,
                              flat::FlatFile& file);

}  // namespace ethosu::tosa
