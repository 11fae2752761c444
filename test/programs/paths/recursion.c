// A recursion with more paths than the probe keeps, one deeper than it follows, and then an ordinary call.
#include <mpi.h>

static int answer;

static void branch(int depth) {
  MPI_Comm_rank(MPI_COMM_WORLD, &answer);
  if (depth == 0) return;
  branch(depth - 1);
  branch(depth - 1);
}

static void descend(int depth) {
  MPI_Comm_size(MPI_COMM_WORLD, &answer);
  if (depth > 0) descend(depth - 1);
}

static void last(void) { MPI_Barrier(MPI_COMM_WORLD); }

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  branch(14);
  descend(4999);
  last();
  return MPI_Finalize();
}
