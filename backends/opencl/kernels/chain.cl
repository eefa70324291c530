// Element-wise operators with no other layer before them. An item is a quad.
KERNEL {
  const int item = get_global_id(0);
  if (item < p.items) finish(arena, constants, p, item * 4, min(4, p.elements - item * 4));
}
