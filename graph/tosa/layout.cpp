#include "graph/tosa/layout.h"

#include <vector>

#include "graph/flat/tables.h"
#include "tosa/schema_bfbs_generated.h"

namespace ethosu::tosa {

const reflection::Object* SettingsLayout(stored::Code code) {
  using Embedded = stored::FileBinarySchema;
  // A copy, since the generated array need not be aligned.
  static const std::vector<uint8_t> kSchema(Embedded::data(), Embedded::data() + Embedded::size());
  return flat::UnionMember(*reflection::GetSchema(kSchema.data()), "ethosu.tosa.stored.Settings",
                           static_cast<int>(code));
}

}  // namespace ethosu::tosa
