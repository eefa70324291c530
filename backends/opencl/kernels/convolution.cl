// An item is a quad of output channels in PIXELS pixels. A step multiplies a quad of input channels
// with a block of weights, which has those four inputs' weights for one output after another.

#if FLOATS

typedef float16 Block;

INLINE Sum accumulate(Sum sum, Quad input, bool inside, int lanes, Block block, const Arguments p) {
  const float4 x = LANE_NUMBERS < (inside ? lanes : 0) ? input : (float4)(0);
  sum = fma(x.xxxx, block.s048c, sum);
  sum = fma(x.yyyy, block.s159d, sum);
  sum = fma(x.zzzz, block.s26ae, sum);
  return fma(x.wwww, block.s37bf, sum);
}

#else

typedef int4 Block;

#ifdef cl_arm_integer_dot_product_int8
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_int8 : enable
#endif

INLINE int add_dot(int sum, int a, int b) {
#if NVIDIA_DOT
  __asm__("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
  return sum;
#elif defined(cl_arm_integer_dot_product_int8)
  return sum + arm_dot(as_char4(a), as_char4(b));
#else
  const int4 products = convert_int4(as_char4(a)) * convert_int4(as_char4(b));
  return sum + products.x + products.y + products.z + products.w;
#endif
}

// Inputs and weights are int8 here. The input's zero point is in the bias, so padding must hold it.
INLINE Sum accumulate(Sum sum, Quad input, bool inside, int lanes, Block block, const Arguments p) {
  const int x = inside ? as_int(input) ^ p.flip : p.padding;
#if WEIGHT_ZERO_POINT
  sum -= p.weight_zero_point * add_dot(0, x, 0x01010101 >> (32 - 8 * lanes));
#endif
  return (int4)(add_dot(sum.x, x, block.x), add_dot(sum.y, x, block.y), add_dot(sum.z, x, block.z),
                add_dot(sum.w, x, block.w));
}

#endif

// Which input a tap of `output` reads. It may be outside the image.
INLINE int source(int output, int tap, Axis axis) {
#if TRANSPOSED
  const int spaced = output + axis.pad - tap * axis.dilation;
  return spaced % axis.stride == 0 ? spaced / axis.stride : -1;
#else
  return output * axis.stride + tap * axis.dilation - axis.pad;
#endif
}

#define EACH_PIXEL _Pragma("unroll") for (int i = 0; i < PIXELS; ++i)

KERNEL {
  BEGIN_WORK;
  int tile = worker.item;
  const int quad = split(&tile, p.quads);
  int group = quad;
  const int first = 4 * split(&group, p.group_quads);
  const Channels channels = CONSTANT(Channels, p.channels)[quad];
  global const Element* input = SOURCE(Element, p.input) + group * p.group_inputs;
  global const Block* weights = CONSTANT(Block, p.weights) + quad;
  const int steps = (p.group_inputs + 3) / 4;

  Pixel pixels[PIXELS];
  Sum sums[PIXELS];
  EACH_PIXEL {
    pixels[i] = locate(min(tile * PIXELS + i, p.pixels - 1), p.output_height, p.output_width);
    sums[i] = 0;
  }
  for (int row = 0; row < p.y.taps; ++row) {
    for (int column = 0; column < p.x.taps; ++column, weights += steps * p.quads.value) {
      int starts[PIXELS];
      bool inside[PIXELS];
      EACH_PIXEL {
        const int y = source(pixels[i].y, row, p.y);
        const int x = source(pixels[i].x, column, p.x);
        inside[i] = (uint)y < (uint)p.height && (uint)x < (uint)p.width;
        starts[i] = inside[i] ? ((pixels[i].batch * p.height + y) * p.width + x) * p.depth : 0;
      }
#pragma unroll 4
      for (int step = worker.slice; step < steps; step += worker.slices) {
        const Block block = weights[step * p.quads.value];
        const int lanes = WHOLE_QUADS ? 4 : min(4, p.group_inputs - 4 * step);
        EACH_PIXEL {
          const Quad x = load(input, starts[i] + 4 * step, lanes);
          sums[i] = accumulate(sums[i], x, inside[i], lanes, block, p);
        }
      }
    }
  }
  JOIN_SLICES(sums[0], ADD);

  const int channel = group * p.group_outputs + first;
  EACH_PIXEL {
    const int pixel = tile * PIXELS + i;
    if (pixel < p.pixels) {
      FINISH(ACTIVATE(sums[i], channels), pixel * p.outputs + channel,
             min(4, p.group_outputs - first));
    }
  }
}
