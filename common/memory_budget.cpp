#include "common/memory_budget.h"

namespace ethosu {

Reservation::~Reservation() {
  if (budget_) budget_->Give(bytes_);
}

std::shared_ptr<MemoryBudget> MemoryBudget::Create(std::string name, size_t limit,
                                                   std::shared_ptr<MemoryBudget> parent) {
  std::shared_ptr<MemoryBudget> budget(new MemoryBudget);
  budget->name_ = std::move(name);
  budget->limit_ = limit;
  budget->parent_ = std::move(parent);
  return budget;
}

Result<Reservation> MemoryBudget::Reserve(size_t bytes, std::string_view purpose) {
  ETHOSU_TRY(Take(bytes, purpose));
  return Reservation(shared_from_this(), bytes);
}

void MemoryBudget::Detach() {
  if (parent_) std::exchange(parent_, nullptr)->Give(used_);
}

Status MemoryBudget::Take(size_t bytes, std::string_view purpose) {
  const size_t limit = limit_;
  size_t used = used_;
  do {
    if (const size_t free = limit > used ? limit - used : 0; bytes > free) {
      return ResourceExhausted("{} needs {} bytes, but only {} of the {} bytes of {} are free",
                               purpose, bytes, free, limit, name_);
    }
  } while (!used_.compare_exchange_weak(used, used + bytes));
  Status inherited = parent_ ? parent_->Take(bytes, purpose) : Status();
  if (!inherited.ok()) used_ -= bytes;
  return inherited;
}

void MemoryBudget::Give(size_t bytes) {
  used_ -= bytes;
  if (parent_) parent_->Give(bytes);
}

}  // namespace ethosu
