// What the readers of FlatBuffer formats share: a model's file, and the bounds on what reading it
// may cost.
#pragma once

#include <flatbuffers/flatbuffers.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "common/host_memory.h"
#include "graph/model.h"

namespace ethosu::flat {

// A vector that a file leaves out is empty.
template <class Vector>
size_t Length(const Vector* vector) {
  return vector ? vector->size() : 0;
}

template <class Vector>
std::vector<int> IntsOf(const Vector* vector) {
  return vector ? std::vector<int>(vector->begin(), vector->end()) : std::vector<int>();
}

struct Format {
  std::string_view name;
  const char* identifier;
  bool (*verify)(flatbuffers::Verifier& verifier);
};

// A model, with the charge for all that it holds beyond its file.
struct ChargedModel {
  Model model;
  std::vector<Reservation> reservations;
};

class FlatFile {
 public:
  static Result<FlatFile> Verify(SharedBytes file, const Format& format, MemoryBudget& budget);

  const std::byte* data() const { return file_.data(); }
  // As Model::hash.
  std::string Hash() const;

  // `inside`, unless `offset` says that the bytes follow the FlatBuffer.
  Result<SharedBytes> Bytes(const flatbuffers::Vector<uint8_t>* inside, uint64_t offset,
                            uint64_t size) const;
  // The start of `text`, made printable.
  static std::string Text(const flatbuffers::String* text);

  // The value of a constant of `type`, from bytes that may be too many, and need not be aligned.
  Result<SharedBytes> Elements(const SharedBytes& bytes, const TensorType& type);
  // Each byte holds two elements, the first in its low half.
  Result<SharedBytes> WidenInt4(const SharedBytes& packed);

  // A file can point at one table many times, so all that is made from it counts against a limit
  // that grows with its size. Work spends only that; memory is also charged to the budget.
  Status Spend(size_t work);
  Status Keep(size_t bytes);
  Result<HostMemory> Allocate(size_t bytes, std::string_view purpose);

  std::vector<Reservation> TakeReservations() { return std::move(reservations_); }

 private:
  FlatFile(SharedBytes file, MemoryBudget& budget);

  SharedBytes file_;
  MemoryBudget* budget_;
  size_t allowance_;
  std::vector<Reservation> reservations_;
  size_t reserved_ = 0;
  size_t kept_ = 0;
};

}  // namespace ethosu::flat
