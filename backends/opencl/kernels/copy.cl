// A strided copy. An item is one UNIT, and steps count bytes.
KERNEL {
  const int item = get_global_id(0);
  if (item >= p.items) return;
  const int from = p.source_start + walk(constants, p.loops, 0, (int4)(item)).x;
  const int to = p.target_start + walk(constants, p.loops, 1, (int4)(item)).x;
  *TARGET(UNIT, p.target + to) = *(global const UNIT*)(SOURCE(uchar, p.source) + from);
}
