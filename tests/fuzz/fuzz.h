// What the libFuzzer targets share. See docs/hostile-input.md.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <string_view>

#include "common/memory_budget.h"
#include "common/shared_bytes.h"

namespace ethosu::fuzz {

// Each target defines this. Afterwards, all that it took of `budget` must be back.
void Try(const SharedBytes& input, const std::shared_ptr<MemoryBudget>& budget);

// Reports a finding unless the `promise` holds.
void Require(bool holds, std::string_view promise);

// Shows the sanitizer whether the bytes are really there.
void Touch(std::span<const std::byte> bytes);

// These take from the front of an input, which goes on with zeros or nothing past its end.
SharedBytes TakeBytes(SharedBytes& rest, size_t size);
template <class T>
T Take(SharedBytes& rest) {
  T value{};
  std::ranges::copy(TakeBytes(rest, sizeof(T)).span(), reinterpret_cast<std::byte*>(&value));
  return value;
}

template <class T>
T Must(Result<T> result) {
  Require(result.ok(), result.status().message());
  return std::move(*result);
}

}  // namespace ethosu::fuzz
