#include "graph/tosa/tensors.h"

#include <algorithm>
#include <cstring>

#include "common/integer_math.h"
#include "graph/tosa/layout.h"

namespace ethosu::tosa {
namespace {

using flat::FlatFile;

std::optional<DType> DTypeOf(stored::Type type) {
  const auto* found = std::ranges::find(kTypes, type, &std::pair<stored::Type, DType>::first);
  return found == std::end(kTypes) ? std::nullopt : std::optional(found->second);
}

// Empty if we can represent the tensor.
std::string WhyUnsupported(const stored::Tensor& stored) {
  if (!DTypeOf(stored.type())) {
    const std::string name = EnumNameType(stored.type());
    return fmt::format("type {} is not supported",
                       name.empty() ? std::to_string(static_cast<uint32_t>(stored.type())) : name);
  }
  if (stored.variable()) return "TOSA variables are not supported";
  if (stored.unranked()) return "tensors of unknown rank are not supported";
  if (flat::Length(stored.shape()) > kMaxRank) {
    return fmt::format("more than {} axes are not supported", kMaxRank);
  }
  return {};
}

Result<SharedBytes> WidenInt48(const SharedBytes& packed, size_t count, FlatFile& file) {
  if (packed.size() / kInt48Bytes < count) {
    return InvalidArgument("{} int48 values do not fit in {} bytes", count, packed.size());
  }
  ETHOSU_ASSIGN(HostMemory wide, file.Allocate(count * sizeof(int64_t), "widened int48 values"));
  for (size_t index = 0; index < count; ++index) {
    int64_t value = 0;
    std::memcpy(&value, packed.data() + index * kInt48Bytes, kInt48Bytes);
    wide.As<int64_t>()[index] = value << 16 >> 16;
  }
  return std::move(wide).Freeze();
}

}  // namespace

Result<Tensor> ReadTensor(const stored::Tensor& stored) {
  Tensor tensor{.name = FlatFile::Text(stored.name()), .unsupported = WhyUnsupported(stored)};
  if (!tensor.unsupported.empty()) return tensor;
  tensor.type.dtype = *DTypeOf(stored.type());
  const Shape declared = flat::IntsOf(stored.shape());
  Shape shape = declared;
  std::ranges::replace(shape, kOpenDimension, 1);
  if (shape != declared) tensor.open_shape = declared;
  ETHOSU_TRY(SetShape(tensor.type, std::move(shape)));
  return tensor;
}

Result<Tensor> ReadTensor(const stored::Sizes& stored) {
  // PAD has two sizes for each axis.
  if (stored.count() > 2 * kMaxRank) return InvalidArgument("it has {} sizes", stored.count());
  return Tensor{.name = FlatFile::Text(stored.name()),
                .type = {DType::kInt64, {static_cast<int>(stored.count())}}};
}

Result<SharedBytes> ReadValue(const stored::Tensor& stored, const TensorType& type,
                              FlatFile& file) {
  ETHOSU_ASSIGN(SharedBytes bytes, file.Bytes(stored.data(), stored.offset(), stored.size()));
  const size_t count = type.element_count();
  if (stored.type() == stored::Type::INT48) return WidenInt48(bytes, count, file);
  if (stored.type() == stored::Type::INT4) {
    ETHOSU_ASSIGN(bytes,
                  file.WidenInt4(bytes.Slice(0, std::min(bytes.size(), DivideUp(count, 2)))));
  }
  return file.Elements(bytes, type);
}

Result<SharedBytes> ReadValue(const stored::Sizes& stored, const TensorType& type, FlatFile& file) {
  ETHOSU_ASSIGN(const SharedBytes bytes, file.Bytes(stored.data(), 0, 0));
  return file.Elements(bytes, type);
}

}  // namespace ethosu::tosa
