#include "graph/flat/tables.h"

#include <optional>

namespace ethosu::flat {
namespace {

std::optional<Attributes::Value> ReadField(const flatbuffers::Table& table,
                                           const reflection::Field& field) {
  const reflection::BaseType type = field.type()->base_type();
  if (flatbuffers::IsInteger(type)) return flatbuffers::GetAnyFieldI(table, field);
  if (flatbuffers::IsFloat(type)) return flatbuffers::GetAnyFieldF(table, field);
  if (!table.CheckField(field.offset())) return std::nullopt;
  if (type == reflection::String) return flatbuffers::GetFieldS(table, field)->str();
  // What is left in our schemas is vectors of bytes, of floats and of ints.
  if (field.type()->element() == reflection::UByte) {
    const auto& bytes = *flatbuffers::GetFieldV<uint8_t>(table, field);
    return std::string(bytes.begin(), bytes.end());
  }
  if (field.type()->element() == reflection::Float) {
    const auto& values = *flatbuffers::GetFieldV<float>(table, field);
    return std::vector<float>(values.begin(), values.end());
  }
  const auto& values = *flatbuffers::GetFieldV<int32_t>(table, field);
  return std::vector<int64_t>(values.begin(), values.end());
}

}  // namespace

const reflection::Object* UnionMember(const reflection::Schema& schema, const char* union_name,
                                      int number) {
  const auto* member = schema.enums()->LookupByKey(union_name)->values()->LookupByKey(number);
  return member && number != 0 ? schema.objects()->Get(member->union_type()->index()) : nullptr;
}

void ReadTable(const reflection::Object* layout, const void* table, Attributes& attributes) {
  if (!layout || !table) return;
  for (const reflection::Field* field : *layout->fields()) {
    if (field->deprecated()) continue;  // The verifier skipped it.
    if (auto value = ReadField(*static_cast<const flatbuffers::Table*>(table), *field)) {
      attributes.Set(field->name()->str(), std::move(*value));
    }
  }
}

}  // namespace ethosu::flat
