#include "graph/flat/flat_file.h"

#include <algorithm>

#include "common/text.h"
#include "graph/flat/sha256.h"
#include "graph/tflite/reader.h"

namespace ethosu::flat {
namespace {

constexpr size_t kMaxTextBytes = 4096;

// Sparse weights expand the most: about a hundredfold, if 99% of them are zero.
size_t AllowanceFor(size_t file_bytes) {
  return std::min<uint64_t>((16 << 20) + uint64_t{128} * file_bytes, 1 << 30);
}

}  // namespace

FlatFile::FlatFile(SharedBytes file, MemoryBudget& budget)
    : file_(std::move(file)), budget_(&budget), allowance_(AllowanceFor(file_.size())) {}

Result<FlatFile> FlatFile::Verify(SharedBytes file, const Format& format, MemoryBudget& budget) {
  if (file.size() > kMaxModelBytes) {
    return ResourceExhausted("the model has {} bytes; the limit is {}", file.size(),
                             kMaxModelBytes);
  }
  if (file.size() < 8 || !flatbuffers::BufferHasIdentifier(file.data(), format.identifier)) {
    return InvalidArgument("not a {} model: these {} bytes lack the mark \"{}\"", format.name,
                           file.size(), format.identifier);
  }
  if (reinterpret_cast<uintptr_t>(file.data()) % alignof(uint64_t) != 0) {
    ETHOSU_ASSIGN(file, HostMemory::CopyOf(file.span(), budget, "an aligned copy of the model"));
  }
  flatbuffers::Verifier verifier(file.As<uint8_t>().data(), file.size());
  if (!format.verify(verifier)) {
    return InvalidArgument("the {} model ({} bytes) is truncated or damaged", format.name,
                           file.size());
  }
  return FlatFile(std::move(file), budget);
}

std::string FlatFile::Hash() const { return Sha256(file_.span()); }

Result<SharedBytes> FlatFile::Bytes(const flatbuffers::Vector<uint8_t>* inside, uint64_t offset,
                                    uint64_t size) const {
  if (offset > 1) {
    if (offset > file_.size() || size > file_.size() - offset) {
      return InvalidArgument("{} bytes at offset {} lie past the end of the file: it is truncated",
                             size, offset);
    }
    return file_.Slice(offset, size);
  }
  if (!inside) return SharedBytes();
  return file_.Slice(inside->data() - file_.As<uint8_t>().data(), inside->size());
}

std::string FlatFile::Text(const flatbuffers::String* text) {
  if (!text) return {};
  return Printable(std::string_view(text->c_str(), text->size()).substr(0, kMaxTextBytes));
}

Result<SharedBytes> FlatFile::Elements(const SharedBytes& bytes, const TensorType& type) {
  const size_t size = type.byte_size();
  if (bytes.size() < size) {
    return InvalidArgument("{} needs {} bytes, and its buffer has {}", ToString(type), size,
                           bytes.size());
  }
  if (reinterpret_cast<uintptr_t>(bytes.data()) % SizeOf(type.dtype) == 0)
    return bytes.Slice(0, size);
  ETHOSU_ASSIGN(HostMemory aligned, Allocate(size, "an aligned copy of weights"));
  std::copy_n(bytes.data(), size, aligned.data());
  return std::move(aligned).Freeze();
}

Result<SharedBytes> FlatFile::WidenInt4(const SharedBytes& packed) {
  ETHOSU_ASSIGN(HostMemory wide, Allocate(packed.size() * 2, "widened int4 weights"));
  auto* to = reinterpret_cast<int8_t*>(wide.data());
  for (const int8_t pair : packed.As<int8_t>()) {
    *to++ = static_cast<int8_t>(pair << 4) >> 4;
    *to++ = pair >> 4;
  }
  return std::move(wide).Freeze();
}

Status FlatFile::Spend(size_t work) {
  if (work > allowance_) {
    return ResourceExhausted("a file of {} bytes may expand to {}, and this one needs more",
                             file_.size(), AllowanceFor(file_.size()));
  }
  allowance_ -= work;
  return {};
}

Status FlatFile::Keep(size_t bytes) {
  ETHOSU_TRY(Spend(bytes));
  kept_ += bytes;
  if (kept_ <= reserved_) return {};
  // A little ahead, so that the reservations stay few.
  const size_t more = kept_ - reserved_ + kept_ / 8;
  ETHOSU_ASSIGN(Reservation reservation, budget_->Reserve(more, "the model's graph"));
  reservations_.push_back(std::move(reservation));
  reserved_ += more;
  return {};
}

Result<HostMemory> FlatFile::Allocate(size_t bytes, std::string_view purpose) {
  ETHOSU_TRY(Spend(bytes));
  return HostMemory::Allocate(bytes, *budget_, purpose);
}

}  // namespace ethosu::flat
