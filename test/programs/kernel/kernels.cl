#include "body.h"

#ifndef SCALE
#define SCALE 1
#endif

kernel void saxpy(float a, global const float* x, global float* y) {
  const size_t i = get_global_id(0);
  y[i] += a * x[i];
}

kernel void move(global body* bodies, float3 by, body like) {
  global body* one = bodies + get_global_id(0);
  one->position += by * SCALE;
  one->id += like.id;
}

kernel void sum_groups(global const int* values, local int* shared, global int* sums) {
  shared[get_local_id(0)] = values[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) != 0) return;
  for (size_t i = 0; i < get_local_size(0); i++) sums[get_group_id(0)] += shared[i];
}

kernel void grid(global int* cells) {
  const int x = get_global_id(0), y = get_global_id(1);
  cells[y * get_global_size(0) + x] = 10 * y + x;
  if (x == 2 && y == 1) printf("corner %d\n", x + y);
}

kernel void faulty(global int* cells, global int* last) {
  cells[get_global_id(0) + 1] = 1;  // PAST_THE_END
  *last = get_global_id(0);         // RACE
}

kernel void crash(ulong address) { *(volatile global int*)address = 1; }

kernel void spin(volatile global int* stop) {
  while (*stop == 0) continue;
}
