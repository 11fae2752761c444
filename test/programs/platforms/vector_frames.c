/* Calls MPI through frames that hold Arm's SVE vectors, whose size only the processor knows. */
#include <arm_sve.h>
#include <mpi.h>

static float values[64];

__attribute__((noinline)) static void fixed(void) {
  const svfloat32_t kept = svld1(svptrue_b32(), values);
  MPI_Barrier(MPI_COMM_SELF);
  svst1(svptrue_b32(), values, kept);
}

__attribute__((noinline)) static void growing(int size) {
  char room[size];
  const svfloat32_t kept = svld1(svptrue_b32(), values);
  __asm__ volatile("" : : "r"(room) : "memory");
  fixed();
  svst1(svptrue_b32(), values, svadd_x(svptrue_b32(), kept, 1));
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  for (int size = 1; size <= 100; size++) growing(size);
  return MPI_Finalize();
}
