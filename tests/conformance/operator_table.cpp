// Prints the table that ends docs/operators.md.
#include <fmt/core.h>

#include <map>
#include <string>
#include <string_view>

#include "ops/registry.h"
#include "runtime/operators.h"

namespace {

using ethosu::DType;

std::string Describe(ethosu::ops::TypeSet types) {
  std::string names;
  bool has_all = true;
  for (int index = 0; index < ethosu::kDTypeCount; ++index) {
    const auto dtype = static_cast<DType>(index);
    if (types.Has(dtype)) names += fmt::format("{}{}", names.empty() ? "" : ", ", NameOf(dtype));
    has_all &= types.Has(dtype) || !ethosu::ops::kAllTypes.Has(dtype);
  }
  return has_all ? "any" : names;
}

}  // namespace

int main() {
  std::map<std::string_view, std::string> rows;
  for (const ethosu::ops::Operator& op : ethosu::ops::AllOperators())
    rows[op.name] = Describe(op.types);
  for (const std::string_view name : ethosu::kRuntimeOperators) rows[name] = "any";
  // Its first input is the command stream.
  rows["ethos-u"] = "any";
  fmt::print("| Operator | Types |\n|---|---|\n");
  for (const auto& [name, types] : rows) fmt::print("| `{}` | {} |\n", name, types);
}
