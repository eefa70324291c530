// Reads an operator's table of settings by reflection, so that a schema is all that it takes.
#pragma once

#include <flatbuffers/reflection.h>

#include "graph/attributes.h"

namespace ethosu::flat {

// The table that is member `number` of the union, or null if our schema leaves it out.
const reflection::Object* UnionMember(const reflection::Schema& schema, const char* union_name,
                                      int number);

// `table` has been verified. Either pointer may be null.
void ReadTable(const reflection::Object* layout, const void* table, Attributes& attributes);

}  // namespace ethosu::flat
