// Which Ethos-U a stream was compiled for, and the facts about it that streams rely on.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/status.h"

namespace ethosu::npu {

// The numbers are those of the configuration register.
enum class Product : uint8_t { kU55, kU65, kU85 };

struct Target {
  Product product = Product::kU55;
  int macs = 256;  // For each cycle.

  // The eleven that exist.
  static std::vector<Target> All();
  static Result<Target> FromName(std::string_view name);
  static Result<Target> FromConfigWord(uint32_t word);

  // As Vela's --accelerator-config has it: "ethos-u65-256".
  std::string name() const;
  // As Vela writes it into a payload.
  uint32_t config_word() const;

  bool is_u85() const { return product == Product::kU85; }
  // Each has its own stream of weights.
  int weight_decoders() const;
  // Where the lookup tables start in the memory that a DMA can address inside the NPU.
  int table_base() const;
  // On the smallest NPUs, an operation without a table uses the tables' memory for itself.
  bool shares_table_memory() const { return product == Product::kU55 && macs <= 64; }
  int max_pending_dmas() const;

  bool operator==(const Target&) const = default;
};

inline constexpr int kTableMemoryBytes = 2048;

}  // namespace ethosu::npu
