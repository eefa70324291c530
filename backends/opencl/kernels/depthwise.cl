// A convolution in which each channel reads only itself. An item is a quad of one pixel.

#if FLOATS
typedef float4 Weights;
#define ACCUMULATE(sum, x, weights) fma(x, weights, sum)
#else
typedef short4 Weights;  // Less their zero point.
#define ACCUMULATE(sum, x, weights) ((sum) + (x) * convert_int4(weights))
#endif

#if THREE_BY_THREE
#define EACH_TAP(tap, axis) _Pragma("unroll") for (int tap = 0; tap < 3; ++tap)
#else
#define EACH_TAP(tap, axis) for (int tap = 0; tap < axis.taps; ++tap)
#endif

KERNEL {
  BEGIN_WORK;
  int index = worker.item;
  const int quad = split(&index, p.quads);
  const int lanes = WHOLE_QUADS ? 4 : min(4, p.depth - 4 * quad);
  const Pixel pixel = locate(index, p.output_height, p.output_width);
  const Channels channels = CONSTANT(Channels, p.channels)[quad];
  global const Element* input =
      SOURCE(Element, p.input) + pixel.batch * p.height * p.width * p.depth + 4 * quad;
  global const Weights* weights = CONSTANT(Weights, p.weights) + quad;

  Sum sum = 0;
  EACH_TAP(row, p.y) {
    const int y = pixel.y * p.y.stride + row * p.y.dilation - p.y.pad;
    EACH_TAP(column, p.x) {
      const int x = pixel.x * p.x.stride + column * p.x.dilation - p.x.pad;
      const bool inside = (uint)y < (uint)p.height && (uint)x < (uint)p.width;
      const Sum value = WIDEN(load(input, inside ? (y * p.width + x) * p.depth : 0, lanes), p.bytes);
      sum = ACCUMULATE(sum, inside ? value : (Sum)(0), *weights);
      weights += p.quads.value;
    }
  }
  FINISH(ACTIVATE(sum, channels), index * p.depth + 4 * quad, lanes);
}
