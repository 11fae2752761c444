// Correct. Rank 0 leaves a call by an exception or a jump, gets over it, and goes on from deeper in the
// stack.
#include <mpi.h>

#include <csetjmp>
#include <cstdio>

static std::jmp_buf back;

static void Throw(MPI_File*, int* error, ...) { throw *error; }
static void Jump(MPI_File*, int*, ...) { std::longjmp(back, 1); }
static void Refuse(void*, void*, int*, MPI_Datatype*) { throw 1; }

static void Open(MPI_File_errhandler_function* function) {
  MPI_Errhandler handler;
  MPI_File file;
  MPI_File_create_errhandler(function, &handler);
  MPI_File_set_errhandler(MPI_FILE_NULL, handler);
  MPI_Errhandler_free(&handler);
  MPI_File_open(MPI_COMM_SELF, "no-such-restart-file", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
}

// Its frame is large and never written, so whatever the escaped call left on the stack stays there.
__attribute__((noinline)) static void Solve() {
  int values[4096];
  values[0] = 1;
  for (int step = 0; step < 100; ++step)
    MPI_Allreduce(values, values + 1, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char** argv) {
  int rank, in = 1, out = 1;
  MPI_Op op;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Op_create(Refuse, 1, &op);
  try {
    if (rank == 0) Open(Throw);
  } catch (int) {
    std::puts("caught the handler's");
  }
  Solve();
  if (rank == 0) {
    if (setjmp(back) == 0) Open(Jump);
    std::puts("jumped");
  }
  Solve();
  try {
    if (rank == 0) MPI_Reduce_local(&in, &out, 1, MPI_INT, op);
  } catch (int) {
    std::puts("caught the operator's");
  }
  Solve();
  MPI_Op_free(&op);
  return MPI_Finalize();
}
