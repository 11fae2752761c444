/* Stands for a serial build of a solver, which brings MPI stubs of its own. */
int MPI_Init(int* argc, char*** argv) { return 0; }
int MPI_Comm_rank(int comm, int* rank) { return *rank = 0; }
int MPI_Finalize(void) { return 0; }

int solve(void) {
  int rank = -1;
  MPI_Init(0, 0);
  MPI_Comm_rank(0, &rank);
  MPI_Finalize();
  return rank;
}
