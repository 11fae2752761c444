#include <mpi.h>

#include <array>
#include <complex>
#include <vector>

struct Tagged {
  unsigned char tag;
};

struct Node : Tagged {
  static int made;
  std::complex<float> value;
};

static void look(const std::vector<Node>& nodes) {
  std::array<long, 3> steps = {7, 8, 9};
  std::vector<bool> seen(5);
  std::vector<int> none;
  MPI_Barrier(MPI_COMM_WORLD);  // READY
}

int main(int argc, char** argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  look(std::vector<Node>(2 + rank, Node{{200}, {1.5f, -2.5f}}));
  return MPI_Finalize();
}
