// The product of two stacks of matrices. An item is a quad of one output row.
KERNEL {
  BEGIN_WORK;
  int line = worker.item;
  const int quad = split(&line, p.quads);
  int matrix = line;
  const int row = split(&matrix, p.rows);
  const int lanes = min(4, p.columns - 4 * quad);
  global const Element* left = SOURCE(Element, p.input) + row * p.row_stride +
                               walk(constants, p.stacks, 0, (int4)(matrix)).x * p.rows.value * p.depth;
  global const Element* right = SOURCE(Element, p.right) +
                                walk(constants, p.stacks, 1, (int4)(matrix)).x * p.columns * p.depth;
  const int4 columns = spread(4 * quad, lanes) * p.column_stride;

  Sum sum = 0;
#pragma unroll 4
  for (int k = worker.slice; k < p.depth; k += worker.slices) {
    const Sum a = WIDEN((Quad)(left[k * p.left_stride]), p.bytes);
    const Sum b = WIDEN(GATHER(right, columns + k * p.right_stride), p.right_bytes);
#if FLOATS
    sum = fma(a, b, sum);
#else
    sum += a * b;
#endif
  }
  JOIN_SLICES(sum, ADD);
  FINISH(ACTIVATE(sum, CONSTANT(Channels, p.channels)[quad]), line * p.columns + 4 * quad, lanes);
}
