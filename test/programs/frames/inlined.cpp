// A comment names each line that is on a path.
#include <mpi.h>

#include <algorithm>
#include <vector>

namespace solver {
template <class Value>
struct Field {
  std::vector<Value> cells;
  void Sum() { MPI_Allreduce(MPI_IN_PLACE, cells.data(), 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); /* sum */ }
};

template <class Work>
void Twice(Work work) {
  for (int round = 0; round < 2; ++round) work(); /* twice */
}
}  // namespace solver

int verbose;

// The compiler splits this into its test, which it inlines, and the rest.
static void Rarely(int level) {
  if (__builtin_expect(level > verbose + 5, 1)) return;
  MPI_Barrier(MPI_COMM_WORLD); /* rarely */
  for (int index = 0; index < level; ++index) printf("%d %d\n", index, verbose);
  printf("%d\n", level), printf("%d\n", verbose), printf("%d\n", level + 1), fflush(stdout);
}

void Threads() {
#pragma omp parallel num_threads(2) /* parallel */
#pragma omp master
  MPI_Barrier(MPI_COMM_WORLD); /* master */
}

int main(int argc, char** argv) {
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  solver::Field<double> density{{1, 2}};
  density.Sum(); /* direct */
  const auto step = [&] {
    density.Sum(); /* step */
  };
  solver::Twice(step); /* lambda */
  Rarely(argc - 1);    /* split */
  Rarely(argc + 9);
  Rarely(argc + 19);
  Threads(); /* threads */
  return MPI_Finalize();
}
