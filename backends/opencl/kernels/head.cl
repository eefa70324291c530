// What the kernels that start from whole tensors share.

#if FLOATS
typedef float Element;
typedef float4 Quad;
typedef float4 Sum;
#define GATHER gather_float
#define WIDEN(quad, bytes) (quad)
#else
typedef uchar Element;
typedef uchar4 Quad;
typedef int4 Sum;
#define GATHER gather_uchar
#define WIDEN widen
#endif

// No branch, so that a loop's loads can all start at once.
INLINE Quad load(global const Element* data, int at, int lanes) {
#if WHOLE_QUADS
  return *(global const Quad*)(data + at);
#else
  return GATHER(data, spread(at, lanes));
#endif
}

// A layer with too few items to fill the device cuts each item's sum into slices. The workers of
// one item are in one group, `spacing` apart.
typedef struct {
  int item, slice, slices, spacing;
  bool idle;  // It repeats the last item, because all of a group must reach its barriers.
} Worker;

INLINE Worker find_worker(const Arguments p) {
  const int id = get_global_id(0);
#if SLICED
  const int bits = GROUP_BITS - p.slice_bits;
  const int item = (id >> GROUP_BITS << bits) + (id & ((1 << bits) - 1));
  const Worker worker = {min(item, p.items - 1), (id & (GROUP_SIZE - 1)) >> bits, 1 << p.slice_bits,
                         1 << bits, item >= p.items};
#else
  const Worker worker = {id, 0, 1, GROUP_SIZE, id >= p.items};
#endif
  return worker;
}

#define ADD(a, b) ((a) + (b))

#if SLICED
#define SHARE(T, shared, value)      \
  local T shared[GROUP_SIZE];        \
  shared[get_local_id(0)] = (value); \
  barrier(CLK_LOCAL_MEM_FENCE)
#define COLLECT(shared, value, combine)                                \
  (value) = shared[get_local_id(0) & (worker.spacing - 1)];            \
  for (int other = (get_local_id(0) & (worker.spacing - 1)) + worker.spacing; other < GROUP_SIZE; \
       other += worker.spacing)                                        \
  (value) = combine(value, shared[other])
#define BEGIN_WORK const Worker worker = find_worker(p)
// Only the worker of the first slice goes on, with the whole of `value`.
#define JOIN_SLICES(value, combine)             \
  SHARE(Sum, slices, value);                    \
  if (worker.idle || worker.slice != 0) return; \
  COLLECT(slices, value, combine)
#else
#define BEGIN_WORK                      \
  const Worker worker = find_worker(p); \
  if (worker.idle) return
#define JOIN_SLICES(value, combine)
#endif

typedef struct { int batch, y, x; } Pixel;

INLINE Pixel locate(int index, Divisor height, Divisor width) {
  Pixel pixel;
  pixel.x = split(&index, width);
  pixel.y = split(&index, height);
  pixel.batch = index;
  return pixel;
}

// What follows the sums of a quad of output channels.
#if FLOATS
typedef struct { float4 bias; } Channels;
#define ACTIVATE(sum, channels) limit((sum) + (channels).bias, p.range)
#else
typedef struct { int4 bias, value, shift; } Channels;
#define ACTIVATE(sum, channels) \
  narrow(multiply_each((sum) + (channels).bias, (channels).value, (channels).shift), p.range)
#endif
