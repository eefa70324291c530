#include "common/interruption.h"

namespace ethosu {
namespace {

thread_local const InterruptionScope* innermost = nullptr;

}  // namespace

InterruptionScope::InterruptionScope(const std::atomic<bool>& flag, Status reason)
    : flag_(flag), reason_(std::move(reason)), outer_(std::exchange(innermost, this)) {}

InterruptionScope::~InterruptionScope() { innermost = outer_; }

Status CheckInterruption() {
  for (const InterruptionScope* scope = innermost; scope; scope = scope->outer_) {
    if (scope->flag_) return scope->reason_;
  }
  return {};
}

}  // namespace ethosu
