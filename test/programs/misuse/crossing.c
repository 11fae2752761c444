/* Collectives that ranks enter from different lines, each case on a communicator of its own. A comment marks
   the first call of each pair that crosses. */
#include <mpi.h>

#define SUM(from, to) MPI_Allreduce(from, to, 1, MPI_DOUBLE, MPI_SUM, comm)

static MPI_Comm comm;
static int rank;

__attribute__((noinline)) void sum(double* x) { SUM(MPI_IN_PLACE, x); }

static void swapped(void) {
  double mass = 1, energy = 100;
  if (rank == 0) SUM(MPI_IN_PLACE, &mass); /* SWAPPED */
  SUM(MPI_IN_PLACE, &energy);              /* MET */
  if (rank != 0) SUM(MPI_IN_PLACE, &mass);
}

static void swapped_in_branches(void) {
  double heat = 2, work = 200;
  if (rank == 0) {
    sum(&heat); /* BRANCHES */
    sum(&work);
  } else {
    sum(&work); /* OTHER BRANCH */
    sum(&heat);
  }
}

static void in_place_at_root(void) {
  double value = 1, other = 2;
  for (int root = 0; root < 4; root++) {
    if (rank == root % 2) MPI_Reduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, root % 2, comm);
    else MPI_Reduce(&value, 0, 1, MPI_DOUBLE, MPI_SUM, root % 2, comm);
    if (rank == root % 2) MPI_Bcast(&value, 1, MPI_DOUBLE, root % 2, comm);
    else MPI_Bcast(&other, 1, MPI_DOUBLE, root % 2, comm);
  }
}

static void owner_contributes(void) {
  double value = 1, zero = 0, total;
  for (int owner = 0; owner < 2; owner++) {
    if (rank == owner) SUM(&value, &total);
    else SUM(&zero, &total);
  }
}

static void manager(void) {
  double tasks = 1, done = 2;
  for (int step = 0; step < 2; step++) {
    sum(&tasks);
    SUM(MPI_IN_PLACE, &done);
  }
}

static void worker(void) {
  double mine = 1, done = 2;
  for (int step = 0; step < 2; step++) {
    sum(&mine);
    SUM(MPI_IN_PLACE, &done);
  }
}

static void manager_and_workers(void) {
  if (rank == 0) manager();
  else worker();
}

static void in_order_in_branches(void) {
  double heat = 2, work = 200;
  if (rank == 0) {
    sum(&heat);
    sum(&work);
  } else {
    sum(&heat);
    sum(&work);
  }
}

static void solve(void) {
  double norm = 1;
  sum(&norm);
  MPI_Allreduce(MPI_IN_PLACE, &norm, 1, MPI_DOUBLE, MPI_MAX, comm);
}

static void stray(void) {
  double dot = 1, norm = 2;
  if (rank == 0) sum(&dot); /* STRAY */
  sum(&norm);
  if (rank == 0) sum(&norm);
  else solve();
}

int main(int argc, char** argv) {
  void (*cases[])(void) = {swapped,           swapped_in_branches, in_place_at_root,     owner_contributes,
                           manager_and_workers, in_order_in_branches, stray};
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (unsigned index = 0; index < sizeof cases / sizeof *cases; index++) {
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    cases[index]();
    MPI_Comm_free(&comm);
  }
  return MPI_Finalize();
}
