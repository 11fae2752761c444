// A star cluster under its own gravity, with MPI and OpenCL. Each rank owns some particles and passes them
// round a ring, so that every rank's device feels the pull of all of them.
//
//   mpirun -n 4 ./particles [STEPS [PAUSE_MS]]

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <libgen.h>
#include <math.h>
#include <mpi.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PER_RANK = 64, CENSUS_EVERY = 8, MAX_SHELLS = 64, TAG_PARTICLES = 1, TAG_CENTRE = 2 };
static const float kTimeStep = 0.005f;

// Must match struct particle in particles.cl.
struct particle {
  float position[3];
  float velocity[3];
  float mass;
  int id;
};

struct gpu {
  cl_context context;
  cl_command_queue queue;
  cl_program program;
  cl_kernel attract, advance, count_shells;
  cl_mem particles, sources, field, nearest, shells;
};

static int rank, ranks;

static void fail(const char* message) {
  fprintf(stderr, "particles: %s\n", message);
  MPI_Abort(MPI_COMM_WORLD, 1);
  exit(1);
}

static void check(cl_int status, int line) {
  if (status == CL_SUCCESS) return;
  fprintf(stderr, "particles.c:%d: OpenCL error %d\n", line, status);
  fail("an OpenCL call failed");
}
#define CHECK(status) check(status, __LINE__)

// Ranks take turns at the devices of the first platform that has any.
static cl_device_id choose_device(void) {
  cl_platform_id platforms[8];
  cl_device_id devices[16];
  cl_uint platform_count = 0, device_count = 0;
  clGetPlatformIDs(8, platforms, &platform_count);
  for (cl_uint i = 0; i < platform_count && i < 8; i++) {
    if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 16, devices, &device_count) == CL_SUCCESS) {
      return devices[rank % (device_count < 16 ? device_count : 16)];
    }
  }
  fail("no OpenCL device. Install a driver; pocl-opencl-icd runs on any CPU.");
  return NULL;
}

static const char* read_kernels(char* program_path) {
  static char source[1 << 16];
  char path[4096];
  snprintf(path, sizeof path, "%s/particles.cl", dirname(program_path));
  FILE* file = fopen(path, "r");
  if (!file) fail("particles.cl must lie beside the program");
  source[fread(source, 1, sizeof source - 1, file)] = '\0';
  fclose(file);
  return source;
}

static struct gpu open_gpu(const char* source, struct particle* mine) {
  const size_t bytes = PER_RANK * sizeof *mine;
  cl_device_id device = choose_device();
  struct gpu gpu = {0};
  cl_int status;
  gpu.context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  CHECK(status);
  gpu.queue = clCreateCommandQueue(gpu.context, device, 0, &status);
  CHECK(status);
  gpu.program = clCreateProgramWithSource(gpu.context, 1, &source, NULL, &status);
  CHECK(status);
  CHECK(clBuildProgram(gpu.program, 1, &device, "-cl-mad-enable", NULL, NULL));
  gpu.attract = clCreateKernel(gpu.program, "attract", &status);
  CHECK(status);
  gpu.advance = clCreateKernel(gpu.program, "advance", &status);
  CHECK(status);
  gpu.count_shells = clCreateKernel(gpu.program, "count_shells", &status);
  CHECK(status);
  gpu.particles = clCreateBuffer(gpu.context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, bytes, mine, &status);
  CHECK(status);
  gpu.sources = clCreateBuffer(gpu.context, CL_MEM_READ_ONLY, bytes, NULL, &status);
  CHECK(status);
  gpu.field = clCreateBuffer(gpu.context, CL_MEM_READ_WRITE, PER_RANK * sizeof(cl_float4), NULL, &status);
  CHECK(status);
  gpu.nearest = clCreateBuffer(gpu.context, CL_MEM_READ_WRITE, PER_RANK * sizeof(cl_float), NULL, &status);
  CHECK(status);
  return gpu;
}

static void close_gpu(struct gpu* gpu) {
  CHECK(clFinish(gpu->queue));
  if (gpu->shells) CHECK(clReleaseMemObject(gpu->shells));
  CHECK(clReleaseMemObject(gpu->nearest));
  CHECK(clReleaseMemObject(gpu->field));
  CHECK(clReleaseMemObject(gpu->sources));
  CHECK(clReleaseMemObject(gpu->particles));
  CHECK(clReleaseKernel(gpu->count_shells));
  CHECK(clReleaseKernel(gpu->advance));
  CHECK(clReleaseKernel(gpu->attract));
  CHECK(clReleaseProgram(gpu->program));
  CHECK(clReleaseCommandQueue(gpu->queue));
  CHECK(clReleaseContext(gpu->context));
}

static MPI_Datatype particle_datatype(void) {
  const int lengths[] = {3, 3, 1, 1};
  const MPI_Aint offsets[] = {offsetof(struct particle, position), offsetof(struct particle, velocity),
                              offsetof(struct particle, mass), offsetof(struct particle, id)};
  const MPI_Datatype types[] = {MPI_FLOAT, MPI_FLOAT, MPI_FLOAT, MPI_INT};
  MPI_Datatype fields, particle;
  MPI_Type_create_struct(4, lengths, offsets, types, &fields);
  MPI_Type_create_resized(fields, 0, sizeof(struct particle), &particle);
  MPI_Type_free(&fields);
  MPI_Type_set_name(particle, "particle");
  MPI_Type_commit(&particle);
  return particle;
}

// A thick disc that turns about the z axis.
static void seed(struct particle* mine) {
  srand48(rank + 1);
  for (int i = 0; i < PER_RANK; i++) {
    const float radius = sqrt(drand48()), angle = 2 * M_PI * drand48();
    const float x = radius * cosf(angle), y = radius * sinf(angle), z = 0.4 * (drand48() - 0.5);
    const float mass = (0.5 + drand48()) / (PER_RANK * ranks);
    mine[i] = (struct particle){{x, y, z}, {-0.8f * y, 0.8f * x, 0}, mass, rank * PER_RANK + i};
  }
}

static void launch(struct gpu* gpu, cl_kernel kernel) {
  const size_t items = PER_RANK;
  CHECK(clEnqueueNDRangeKernel(gpu->queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
}

static void compute_field(struct gpu* gpu, const struct particle* mine, MPI_Datatype particle) {
  const cl_float zero = 0, far = 1e30f;
  const cl_int count = PER_RANK;
  cl_command_queue queue = gpu->queue;
  CHECK(clEnqueueFillBuffer(queue, gpu->field, &zero, 4, 0, count * sizeof(cl_float4), 0, NULL, NULL));
  CHECK(clEnqueueFillBuffer(queue, gpu->nearest, &far, 4, 0, count * sizeof(cl_float), 0, NULL, NULL));
  CHECK(clSetKernelArg(gpu->attract, 0, sizeof(cl_mem), &gpu->particles));
  CHECK(clSetKernelArg(gpu->attract, 1, sizeof(cl_mem), &gpu->sources));
  CHECK(clSetKernelArg(gpu->attract, 2, sizeof count, &count));
  CHECK(clSetKernelArg(gpu->attract, 3, sizeof(cl_mem), &gpu->field));
  CHECK(clSetKernelArg(gpu->attract, 4, sizeof(cl_mem), &gpu->nearest));

  const int next = (rank + 1) % ranks, previous = (rank + ranks - 1) % ranks;
  struct particle outgoing[PER_RANK], incoming[PER_RANK];
  memcpy(outgoing, mine, sizeof outgoing);
  for (int hop = 0; hop < ranks; hop++) {
    CHECK(clEnqueueWriteBuffer(queue, gpu->sources, CL_TRUE, 0, sizeof outgoing, outgoing, 0, NULL, NULL));
    launch(gpu, gpu->attract);
    if (hop == ranks - 1) break;
    MPI_Request request;
    MPI_Irecv(incoming, PER_RANK, particle, previous, TAG_PARTICLES, MPI_COMM_WORLD, &request);
    MPI_Send(outgoing, PER_RANK, particle, next, TAG_PARTICLES, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    memcpy(outgoing, incoming, sizeof outgoing);
  }
}

static void advance(struct gpu* gpu, struct particle* mine) {
  CHECK(clSetKernelArg(gpu->advance, 0, sizeof(cl_mem), &gpu->particles));
  CHECK(clSetKernelArg(gpu->advance, 1, sizeof(cl_mem), &gpu->field));
  CHECK(clSetKernelArg(gpu->advance, 2, sizeof kTimeStep, &kTimeStep));
  launch(gpu, gpu->advance);
  const size_t bytes = PER_RANK * sizeof *mine;
  CHECK(clEnqueueReadBuffer(gpu->queue, gpu->particles, CL_TRUE, 0, bytes, mine, 0, NULL, NULL));
}

// How far this rank's centre of mass lies from that of the rank before it.
static double drift_from_neighbour(const struct particle* mine) {
  double centre[3] = {0, 0, 0}, theirs[3], mass = 0;
  for (int i = 0; i < PER_RANK; i++) mass += mine[i].mass;
  for (int i = 0; i < PER_RANK; i++) {
    for (int axis = 0; axis < 3; axis++) centre[axis] += mine[i].mass / mass * mine[i].position[axis];
  }
  MPI_Sendrecv(centre, 3, MPI_DOUBLE, (rank + 1) % ranks, TAG_CENTRE, theirs, 3, MPI_DOUBLE,
               (rank + ranks - 1) % ranks, TAG_CENTRE, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return hypot(hypot(centre[0] - theirs[0], centre[1] - theirs[1]), centre[2] - theirs[2]);
}

static void report(struct gpu* gpu, const struct particle* mine, int step) {
  cl_float4 field[PER_RANK];
  float nearest[PER_RANK];
  CHECK(clEnqueueReadBuffer(gpu->queue, gpu->field, CL_TRUE, 0, sizeof field, field, 0, NULL, NULL));
  CHECK(clEnqueueReadBuffer(gpu->queue, gpu->nearest, CL_TRUE, 0, sizeof nearest, nearest, 0, NULL, NULL));

  double energy[2] = {0, 0}, total[2];  // Kinetic and potential.
  struct {
    double distance;
    int rank;
  } gap = {nearest[0], rank}, closest;
  for (int i = 0; i < PER_RANK; i++) {
    const float* v = mine[i].velocity;
    energy[0] += 0.5 * mine[i].mass * (v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
    energy[1] += 0.5 * mine[i].mass * field[i].s[3];
    gap.distance = fmin(gap.distance, nearest[i]);
  }
  MPI_Allreduce(&gap, &closest, 1, MPI_DOUBLE_INT, MPI_MINLOC, MPI_COMM_WORLD);
  MPI_Allreduce(energy, total, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  const double drift = drift_from_neighbour(mine);
  if (rank == 0 && step % CENSUS_EVERY == 0) {
    printf("step %4d  energy %.5f  drift %.4f  closest pair %.5f on rank %d", step, total[0] + total[1],
           drift, closest.distance, closest.rank);
  }
}

// Counts particles by distance from the origin, each time at another resolution.
static void census(struct gpu* gpu, int round) {
  const cl_int shell_count = 8 * (1 + round % (MAX_SHELLS / 8)), zero = 0;
  const cl_float radius = 2;
  const size_t bytes = shell_count * sizeof(cl_int);
  cl_int status;
  if (gpu->shells) CHECK(clReleaseMemObject(gpu->shells));
  gpu->shells = clCreateBuffer(gpu->context, CL_MEM_READ_WRITE, bytes, NULL, &status);
  CHECK(status);
  CHECK(clEnqueueFillBuffer(gpu->queue, gpu->shells, &zero, sizeof zero, 0, bytes, 0, NULL, NULL));
  CHECK(clSetKernelArg(gpu->count_shells, 0, sizeof(cl_mem), &gpu->particles));
  CHECK(clSetKernelArg(gpu->count_shells, 1, sizeof radius, &radius));
  CHECK(clSetKernelArg(gpu->count_shells, 2, sizeof shell_count, &shell_count));
  CHECK(clSetKernelArg(gpu->count_shells, 3, sizeof(cl_mem), &gpu->shells));
  const size_t items = PER_RANK;
  cl_event counted;
  CHECK(clEnqueueNDRangeKernel(gpu->queue, gpu->count_shells, 1, NULL, &items, NULL, 0, NULL, &counted));
  int shells[MAX_SHELLS], all_shells[MAX_SHELLS];
  CHECK(clEnqueueReadBuffer(gpu->queue, gpu->shells, CL_TRUE, 0, bytes, shells, 1, &counted, NULL));
  CHECK(clReleaseEvent(counted));

  MPI_Reduce(shells, all_shells, shell_count, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank != 0) return;
  int shell = 0;
  for (int inside = 0; 2 * inside < PER_RANK * ranks; shell++) inside += all_shells[shell];
  printf("  half within %.3f\n", radius * shell / shell_count);
  fflush(stdout);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int steps = argc > 1 ? atoi(argv[1]) : 200;
  const int pause_ms = argc > 2 ? atoi(argv[2]) : 250;
  if (steps < 1 || pause_ms < 0) fail("usage: particles [STEPS [PAUSE_MS]]");
  const struct timespec pause = {pause_ms / 1000, pause_ms % 1000 * 1000000L};

  struct particle mine[PER_RANK];
  seed(mine);
  MPI_Datatype particle = particle_datatype();
  struct gpu gpu = open_gpu(read_kernels(argv[0]), mine);

  for (int step = 0; step < steps; step++) {
    compute_field(&gpu, mine, particle);
    advance(&gpu, mine);
    report(&gpu, mine, step);
    if (step % CENSUS_EVERY == 0) census(&gpu, step / CENSUS_EVERY);
    nanosleep(&pause, NULL);  // Slow enough to watch.
  }
  if (rank == 0) printf("%d particles, %d steps: done\n", PER_RANK * ranks, steps);

  close_gpu(&gpu);
  MPI_Type_free(&particle);
  MPI_Finalize();
  return 0;
}
