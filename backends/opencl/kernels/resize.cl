// The arithmetic is that of kernels/resize.h. An item is a quad of one pixel.

typedef struct { int first, second; float fraction; } Interpolation;

#define INPUT(y, x) load(input, ((pixel.batch * p.height + (y)) * p.width + (x)) * p.depth, lanes)

KERNEL {
  BEGIN_WORK;
  int index = worker.item;
  const int quad = split(&index, p.quads);
  const int lanes = min(4, p.depth - 4 * quad);
  const Pixel pixel = locate(index, p.output_height, p.output_width);
  global const Element* input = SOURCE(Element, p.input) + 4 * quad;

#if NEAREST
  const Quad result = INPUT(CONSTANT(int, p.rows)[pixel.y], CONSTANT(int, p.columns)[pixel.x]);
#else
  const Interpolation y = CONSTANT(Interpolation, p.rows)[pixel.y];
  const Interpolation x = CONSTANT(Interpolation, p.columns)[pixel.x];
#if SIGNED
#define CORNER(y, x) convert_int4(as_char4(INPUT(y, x)))
  const int down = (int)(y.fraction * 1024);
  const int4 left = CORNER(y.first, x.first) * (1024 - down) + CORNER(y.second, x.first) * down;
  const int4 right = CORNER(y.first, x.second) * (1024 - down) + CORNER(y.second, x.second) * down;
  const int4 sum = left * 1024 + (right - left) * (int)(x.fraction * 1024);
  const Quad result = convert_uchar4((sum + (1 << 19) + (sum < 0)) >> 20);
#else
#define CORNER(y, x) convert_float4(INPUT(y, x))
  const float4 sum = CORNER(y.first, x.first) * (1 - y.fraction) * (1 - x.fraction) +
                     CORNER(y.second, x.first) * y.fraction * (1 - x.fraction) +
                     CORNER(y.first, x.second) * (1 - y.fraction) * x.fraction +
                     CORNER(y.second, x.second) * y.fraction * x.fraction;
#if FLOATS
  const Quad result = sum;
#else
  const Quad result = convert_uchar4(convert_int4(sum + 0.5f));
#endif
#endif
#endif
  FINISH(result, index * p.depth + 4 * quad, lanes);
}
