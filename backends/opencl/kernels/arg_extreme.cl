// ARG_MAX and ARG_MIN. An item is one output.
KERNEL {
  BEGIN_WORK;
  int block = worker.item;
  const int column = split(&block, p.inner);
  global const Element* line = SOURCE(Element, p.input) + block * p.count * p.inner.value + column;

  float best = 0;
  int found = 0;
#pragma unroll 4
  for (int k = 0; k < p.count; ++k) {
    const float x = p.sign * WIDEN((Quad)(line[k * p.inner.value]), p.bytes).x;
    if (k == 0 || x > best) {
      best = x;
      found = k;
    }
  }
  if (p.wide) {
    TARGET(long, p.output)[worker.item] = found;
  } else {
    TARGET(int, p.output)[worker.item] = found;
  }
}
