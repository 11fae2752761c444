// Must match struct particle in particles.c.
struct particle {
  float position[3];
  float velocity[3];
  float mass;
  int id;
};

// Keeps the force finite when two particles almost touch.
#define SOFTENING 0.05f

// Adds the pull of `sources` to each particle's field: x, y and z are the acceleration, w is the potential.
kernel void attract(global const struct particle* particles, global const struct particle* sources,
                    int source_count, global float4* field, global float* nearest) {
  const size_t i = get_global_id(0);
  const float3 here = vload3(0, particles[i].position);
  for (int j = 0; j < source_count; j++) {
    if (sources[j].id == particles[i].id) continue;
    const float3 towards = vload3(0, sources[j].position) - here;
    const float inverse = rsqrt(dot(towards, towards) + SOFTENING * SOFTENING);
    field[i] += sources[j].mass * inverse * (float4)(towards * inverse * inverse, -1.0f);
    nearest[i] = fmin(nearest[i], length(towards));
  }
}

kernel void advance(global struct particle* particles, global const float4* field, float dt) {
  const size_t i = get_global_id(0);
  const float3 velocity = vload3(0, particles[i].velocity) + dt * field[i].xyz;
  vstore3(velocity, 0, particles[i].velocity);
  vstore3(vload3(0, particles[i].position) + dt * velocity, 0, particles[i].position);
}

// Counts the particles in concentric shells around the origin.
kernel void count_shells(global const struct particle* particles, float radius, int shell_count,
                         global int* shells) {
  const float distance = length(vload3(0, particles[get_global_id(0)].position));
  atomic_inc(&shells[min((int)(distance / radius * shell_count), shell_count - 1)]);
}
