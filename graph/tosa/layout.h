// What reading and writing .tosa files share.
#pragma once

#include <flatbuffers/reflection.h>

#include <cstddef>
#include <utility>

#include "common/tensor_type.h"
#include "tosa/schema_generated.h"

namespace ethosu::tosa {

inline constexpr size_t kInt48Bytes = 6;

// For each side, the first entry that fits counts.
inline constexpr std::pair<stored::Type, DType> kTypes[] = {
    {stored::Type::BOOL, DType::kBool},   {stored::Type::INT8, DType::kInt8},
    {stored::Type::INT16, DType::kInt16}, {stored::Type::INT32, DType::kInt32},
    {stored::Type::INT48, DType::kInt64}, {stored::Type::FP32, DType::kFloat32},
    {stored::Type::INT4, DType::kInt8},   {stored::Type::INT8, DType::kUint8},
    {stored::Type::INT16, DType::kUint16}};

// Null for an operator that has no settings.
const reflection::Object* SettingsLayout(stored::Code code);

}  // namespace ethosu::tosa
