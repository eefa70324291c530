// Pools and reductions. An item is a quad of one pixel, and its slices share out the columns.

#if MAXIMUM
#define COMBINE(total, x) ((x) > (total) ? (x) : (total))
#elif MINIMUM
#define COMBINE(total, x) ((x) < (total) ? (x) : (total))
#elif PRODUCT
#define COMBINE(total, x) ((total) * (x))
#else
#define COMBINE ADD
#endif

// The first input of a window, and the one after its last.
INLINE int2 reach(int output, Axis axis, int size) {
  const int first = output * axis.stride - axis.pad;
  return clamp((int2)(first, first + axis.taps), 0, size);
}

KERNEL {
  BEGIN_WORK;
  int index = worker.item;
  const int quad = split(&index, p.quads);
  const int lanes = min(4, p.depth - 4 * quad);
  const Pixel pixel = locate(index, p.output_height, p.output_width);
  const int2 rows = reach(pixel.y, p.y, p.height);
  const int2 columns = reach(pixel.x, p.x, p.width);
  global const Element* input = SOURCE(Element, p.input) + 4 * quad;

  Sum total = p.start;
  for (int y = rows.x; y < rows.y; ++y) {
    const int line = (pixel.batch * p.height + y) * p.width;
#pragma unroll 4
    for (int x = columns.x + worker.slice; x < columns.y; x += worker.slices) {
      Sum value = WIDEN(load(input, (line + x) * p.depth, lanes), p.bytes);
#if SQUARES
      value *= value;
#endif
      total = COMBINE(total, value);
    }
  }
  JOIN_SLICES(total, COMBINE);

  const int taps = p.averages ? max((rows.y - rows.x) * (columns.y - columns.x), 1) : 1;
#if !FLOATS
  total = (total + (total > 0 ? (int4)(taps / 2) : (int4)(-(taps / 2)))) / taps;
  const Quad result = narrow(scale(total, p.scale), p.range);
#elif SQUARES
  const Quad result = limit(sqrt(total / (float)taps), p.range);
#else
  const Quad result = limit(p.averages ? total / (float)taps : total, p.range);
#endif
  FINISH(result, index * p.depth + 4 * quad, lanes);
}
