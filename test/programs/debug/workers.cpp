#include <mpi.h>

#include <map>
#include <string>
#include <thread>
#include <vector>

struct Named {
  std::string name = "mesh";
};

class Mesh : public Named {
 public:
  explicit Mesh(int rank) : heights(3000, rank + 0.5) {}
  std::vector<double> heights;

 private:
  std::map<std::string, int> ids{{"left", 1}, {"right", 2}};
};

static void work(int share, int& result) {
  result = share * 2;  // WORK
}

int main(int argc, char** argv) {
  int rank, provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  Mesh mesh(rank);
  int result = 0;  // READY
  std::thread worker(work, rank + 20, std::ref(result));
  worker.join();
  MPI_Finalize();  // LAST
}
