// The instruction sets that the kernels are built for.
#pragma once

#include <cstdint>

namespace ethosu::simd {

enum class Isa : uint8_t { kAvx512, kAvx2, kNeonDot, kNeon };

// What packing and tiling must know of an instruction set.
struct IsaTraits {
  const char* name;
  int vector_bytes;
  // A tile keeps this many vectors in registers, and is at best `tile_vectors` wide.
  int accumulators;
  int tile_vectors;
  // The dot product takes weights from `min_weight` to 127, and activations of this signedness.
  int min_weight;
  bool unsigned_activations;
  // Whether requantisation is cheaper in floats than in integers.
  bool scales_in_float;
  // The second-level cache that such cores typically have. Arm kernels often do not tell.
  int cache_bytes;
  // How many of the products of two vectors of int16 take the time of one of bytes.
  float word_products_per_dot;

  constexpr int lanes() const { return vector_bytes / 4; }
  // Each row of a tile also needs an address, and x86 has registers for eight.
  constexpr int tile_rows(int vectors) const {
    return accumulators / vectors < 8 ? accumulators / vectors : 8;
  }
};

constexpr IsaTraits TraitsOf(Isa isa) {
  switch (isa) {
    case Isa::kAvx512:
      return {"avx512-vnni", 64, 24, 4, -128, true, true, 1 << 20, 1};
    case Isa::kAvx2:
      return {"avx2", 32, 8, 2, -128, true, true, 512 << 10, 2};
    case Isa::kNeonDot:
      return {"neon-dot", 16, 24, 4, -128, false, false, 128 << 10, 0.25};
    case Isa::kNeon:
      break;
  }
  // Two products share 16 bits here, which (−128)² twice would overflow.
  return {"neon", 16, 16, 4, -127, false, false, 128 << 10, 0.75};
}

inline constexpr int kMaxVectorBytes = 64;

// Which byte of a vector goes to a lane, when it is spread over four vectors. x86 moves bytes
// cheaply only within 16 of them.
constexpr int InterleavedByte(int vector, int lane) {
  return lane / 4 * 16 + vector * 4 + lane % 4;
}

}  // namespace ethosu::simd

// A loop is declared as `template <Isa> void Name(...)`, and loops/ defines it for each instruction
// set. This gives the one for `isa`.
// NOLINTBEGIN(bugprone-macro-parentheses): `loop` names a template.
#if defined(__x86_64__)
#define ETHOSU_LOOP_FOR(isa, loop)                                             \
  ((isa) == ::ethosu::simd::Isa::kAvx512 ? &loop<::ethosu::simd::Isa::kAvx512> \
                                         : &loop<::ethosu::simd::Isa::kAvx2>)
#elif defined(__aarch64__)
#define ETHOSU_LOOP_FOR(isa, loop)                                               \
  ((isa) == ::ethosu::simd::Isa::kNeonDot ? &loop<::ethosu::simd::Isa::kNeonDot> \
                                          : &loop<::ethosu::simd::Isa::kNeon>)
#else
#define ETHOSU_LOOP_FOR(isa, loop) \
  (static_cast<void>(isa), decltype(&loop<::ethosu::simd::Isa::kNeon>){})
#endif
// NOLINTEND(bugprone-macro-parentheses)
