// The element-wise operators that take more than one expression.

typedef struct { Bytes bytes; int unit; Scale scale; } Term;

INLINE int4 term(uchar4 stored, Term of) { return scale(widen(stored, of.bytes) * of.unit, of.scale); }

INLINE uchar4 truth(int4 holds) { return convert_uchar4(holds & 1); }

INLINE float4 factor_unless(int4 holds, float4 factor) { return holds ? (float4)(1) : factor; }

INLINE float4 sign_of(float4 x) { return convert_float4((x < 0) - (x > 0)); }

INLINE float4 hard_swish(float4 x) {
  const Limits six = {0, 6};
  return x * limit(x + 3, six) / 6;
}

INLINE float4 gelu_by_tanh(float4 x) {
  return 0.5f * x * (1 + tanh(M_2_SQRTPI_F * M_SQRT1_2_F * (x + 0.044715f * x * x * x)));
}

// The rounded quotient can be on the wrong side of a whole number. The remainder's sign is exact.
INLINE float4 floor_divide(float4 a, float4 b) {
  const float4 guess = floor(a / b);
  const float4 side = sign_of(b);
  const int4 finite = isfinite(guess) & isfinite(b);
  const int4 too_high = finite & (fma(-guess, b, a) * side < 0);
  const int4 too_low = finite & (fma(-guess - 1, b, a) * side >= 0);
  return too_high ? guess - 1 : too_low ? guess + 1 : guess;
}

INLINE float4 floor_remainder(float4 a, float4 b) {
  const float4 rest = fmod(a, b);
  return (rest != 0) & ((rest < 0) != (b < 0)) ? rest + b : rest;
}

// A device need not round its divisions correctly, and Mali does not. So a product makes a guess,
// and `firsts`, which has the least input of each output from range.low on, settles it.
INLINE uchar4 quantize(float4 x, float gain, Range range, global const float* firsts) {
  const float4 rough = fmin(fmax(x * gain + range.zero, range.low), range.high);
  const int4 step = convert_int4(rough - range.low + 0.5f);
  const int4 below = x < gather_float(firsts, step);
  const int4 above = x >= gather_float(firsts, step + 1);
  return convert_uchar4(range.low + step + below - above);
}
