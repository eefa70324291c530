// An item is a row. Its slices share out the quads, and meet for the maximum and for the sum.

#define EACH_QUAD \
  for (int at = 4 * worker.slice; at < p.depth; at += 4 * worker.slices)
#define LANES min(4, p.depth - at)
#define VALUES WIDEN(load(input, at, LANES), p.bytes)

#if FLOATS

typedef float Scalar;
typedef float Total;
#define LARGER fmax
#define LOWEST -FLT_MAX
#define EXPONENTIALS exp((VALUES - largest) * p.beta)
#define TERMS EXPONENTIALS

#else

// As kernels/plain/softmax.cpp: exponentials have 31 fractional bits, and their sum has 19.
typedef int Scalar;
typedef ulong Total;
#define LARGER max
#define LOWEST INT_MIN
#define EXPONENTIALS look_up(CONSTANT(int, p.exponentials), largest - VALUES)
#define TERMS as_int4((as_uint4(EXPONENTIALS) + (1u << 11)) >> 12)

INLINE int4 look_up(global const int* table, int4 at) {
  return (int4)(table[at.x], table[at.y], table[at.z], table[at.w]);
}

INLINE int high_product(int a, int b) { return (int)(((long)a * b + (1L << 30)) >> 31); }

// FixedReciprocalOfOnePlus: three Newton steps.
INLINE int reciprocal_of_one_plus(int x) {
  const int middle = (int)(((long)x + (1L << 31)) >> 1);
  int y = 1515870810 + high_product(middle, -1010580540);
  for (int step = 0; step < 3; ++step) y += 4 * high_product(y, (1 << 29) - high_product(middle, y));
  return add_sat(y, y);
}

#endif

KERNEL {
  BEGIN_WORK;
  global const Element* input = SOURCE(Element, p.input) + worker.item * p.depth;

  Scalar largest = LOWEST;
  EACH_QUAD {
    const Sum x = VALUES;
    largest = LARGER(LARGER(LARGER(x.x, x.y), LARGER(x.z, x.w)), largest);
  }
#if SLICED
  SHARE(Scalar, maxima, largest);
  COLLECT(maxima, largest, LARGER);
#endif

  Total sum = 0;
  EACH_QUAD {
    const Sum x = LANE_NUMBERS < LANES ? TERMS : (Sum)(0);
    sum += x.x + x.y + x.z + x.w;
  }
#if SLICED
  SHARE(Total, sums, sum);
  if (worker.idle) return;
  COLLECT(sums, sum, ADD);
#endif

#if FLOATS
  EACH_QUAD FINISH(EXPONENTIALS / sum, worker.item * p.depth + at, LANES);
#else
  const int zeros = clz(sum);
  const ulong reciprocal = reciprocal_of_one_plus((int)(sum << zeros << 1 >> 33));
  const int shift = min(67 - zeros, 32) + 31;
  const ulong rounding = (1UL << 30) + (1UL << (shift - 1));
  EACH_QUAD {
    const ulong4 steps = (convert_ulong4(EXPONENTIALS) * reciprocal + rounding) >> shift;
    FINISH(narrow(convert_int4(steps), p.range), worker.item * p.depth + at, LANES);
  }
#endif
}
