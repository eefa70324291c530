// Starts every program. All is OpenCL C 1.2, and works on quads: up to four neighbouring elements.

// Only an explicit fma may round once, so fusing kernels changes no result.
#pragma OPENCL FP_CONTRACT OFF

#define INLINE static inline __attribute__((always_inline))
#define GROUP_SIZE (1 << GROUP_BITS)
#define LANE_NUMBERS ((int4)(0, 1, 2, 3))

// The generator declares `Arguments`, and `finish`, which does the fused operators and the stores.
#define PARAMETERS global uchar* arena, global const uchar* constants, const Arguments p
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void run(PARAMETERS)
#define FINISH(quad, at, lanes) finish(arena, constants, p, at, lanes, quad)

// An address is an offset in the arena or, inverted, one in the constants.
#define TARGET(T, address) ((global T*)(arena + (address)))
#define CONSTANT(T, address) ((global const T*)(constants + ~(address)))
#define SOURCE(T, address) ((address) < 0 ? CONSTANT(T, address) : TARGET(const T, address))

// arguments.h describes these.
typedef struct { int value; uint magic; int shift; } Divisor;
typedef struct { int flip, zero; } Bytes;
typedef struct { int value, shift; } Scale;
typedef struct { int zero, low, high; } Range;
typedef struct { float low, high; } Limits;
typedef struct { int taps, stride, dilation, pad; } Axis;
typedef struct { Divisor count; int steps[2]; } Loop;
typedef struct { int address, count; } Loops;

INLINE int divide(int x, Divisor by) { return (mul_hi((uint)x, by.magic) + x) >> by.shift; }

// Divides `x`, and returns the remainder.
INLINE int split(int* x, Divisor by) {
  const int whole = *x;
  *x = divide(whole, by);
  return whole - *x * by.value;
}

// How far the loops have stepped through one side's tensor when they have gone round `at` times.
INLINE int4 walk(global const uchar* constants, Loops loops, int side, int4 at) {
  int4 offset = 0;
  for (int i = 0; i < loops.count; ++i) {
    global const Loop* loop = CONSTANT(Loop, loops.address) + i;
    const Divisor by = loop->count;
    const int4 rest = (int4)(divide(at.x, by), divide(at.y, by), divide(at.z, by), divide(at.w, by));
    offset += (at - rest * by.value) * loop->steps[side];
    at = rest;
  }
  return offset;
}

// Lanes that are not in use repeat the last one that is, so no load leaves its tensor.
INLINE int4 spread(int at, int lanes) { return at + min(LANE_NUMBERS, lanes - 1); }

#define DEFINE_ACCESS(T)                                                                     \
  INLINE T##4 gather_##T(global const T* data, int4 at) {                                    \
    return (T##4)(data[at.x], data[at.y], data[at.z], data[at.w]);                           \
  }                                                                                          \
  INLINE T##4 load_##T(global const T* data, int at, int lanes) {                            \
    if (lanes == 4 && (at & 3) == 0) return *(global const T##4*)(data + at);                \
    return gather_##T(data, spread(at, lanes));                                              \
  }                                                                                          \
  INLINE T##4 broadcast_##T(global const T* data, global const uchar* constants, Loops loops, \
                            int at, int lanes) {                                             \
    if (loops.count < 0) return load_##T(data, at, lanes);                                   \
    return gather_##T(data, walk(constants, loops, 0, spread(at, lanes)));                   \
  }                                                                                          \
  INLINE void store_##T(global T* data, int at, int lanes, T##4 quad) {                      \
    if (lanes == 4 && (at & 3) == 0) {                                                       \
      *(global T##4*)(data + at) = quad;                                                     \
      return;                                                                                \
    }                                                                                        \
    data[at] = quad.x;                                                                       \
    if (lanes > 1) data[at + 1] = quad.y;                                                    \
    if (lanes > 2) data[at + 2] = quad.z;                                                    \
    if (lanes > 3) data[at + 3] = quad.w;                                                    \
  }

DEFINE_ACCESS(uchar)
DEFINE_ACCESS(float)

// Both 8-bit types travel as uchar. This gives their values less the zero point.
INLINE int4 widen(uchar4 stored, Bytes bytes) {
  return (convert_int4(stored) ^ bytes.flip) - bytes.zero;
}

INLINE uchar4 narrow(int4 x, Range range) {
  return convert_uchar4(clamp(x + range.zero, range.low, range.high));
}

// NaN stays NaN.
INLINE float4 limit(float4 x, Limits limits) {
  x = x < limits.low ? (float4)(limits.low) : x;
  return x > limits.high ? (float4)(limits.high) : x;
}

// Multiplier::Apply with double rounding, as the high word of one multiply-add. A shift below 32 is
// made up to that by shifting x left. Where that saturates, the result is beyond any byte.
INLINE int multiply(int x, int value, int shift) {
  const int left = max(32 - shift, 0);
  const int right = max(shift - 32, 0);
  const int first_half = left > 0 ? 0 : 1 << 30;
  const long rounding = (1L << 31 << right) + (x < 0 ? -first_half : first_half);
  const int shifted = clamp(x, INT_MIN >> left, INT_MAX >> left) << left;
  return (int)(((long)shifted * value + rounding) >> 32) >> right;
}

INLINE int4 multiply_each(int4 x, int4 value, int4 shift) {
  return (int4)(multiply(x.x, value.x, shift.x), multiply(x.y, value.y, shift.y),
                multiply(x.z, value.z, shift.z), multiply(x.w, value.w, shift.w));
}

INLINE int4 scale(int4 x, Scale by) { return multiply_each(x, (int4)(by.value), (int4)(by.shift)); }
