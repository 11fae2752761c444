kernel void ramp(global float* y, int n, int guarded) {
  int i = get_global_id(0);
  if (!guarded || i < n) y[i] = i; /* PAST */
}

kernel void slope(global const float* x, global float* y, int guarded) {
  int i = get_global_id(0);
  if (!guarded || i > 0) y[i] = x[i] - x[i - 1]; /* BEFORE */
}

kernel void reverse(global float* y, local float* scratch, int guarded) {
  int i = get_local_id(0);
  scratch[i + !guarded] = y[i]; /* LOCAL */
}
