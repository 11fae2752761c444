// Each thread of rank 0 sends to the same thread of rank 1, on a communicator of its own.
#include <mpi.h>

#include <thread>
#include <vector>

namespace {

constexpr int kThreads = 3;
constexpr int kMessages = 200;

void Exchange(int rank, int thread, MPI_Comm comm) {
  std::vector<int> values(kMessages);
  std::vector<MPI_Request> requests(kMessages);
  for (int index = 0; index < kMessages; ++index) {
    if (rank == 0) {
      values[index] = 1000 * thread + index;
      MPI_Isend(&values[index], 1, MPI_INT, 1, index, comm, &requests[index]);
    } else {
      MPI_Irecv(&values[index], 1, MPI_INT, 0, index, comm, &requests[index]);  // HERE
    }
  }
  // Another thread completes what this one began.
  std::thread([&] { MPI_Waitall(kMessages, requests.data(), MPI_STATUSES_IGNORE); }).join();
}

}  // namespace

int main(int argc, char** argv) {
  int level = 0;
  int rank = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  std::vector<MPI_Comm> comms(kThreads);
  for (MPI_Comm& comm : comms) MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  std::vector<std::thread> threads;
  for (int thread = 0; thread < kThreads; ++thread)
    threads.emplace_back(Exchange, rank, thread, comms[thread]);
  for (std::thread& thread : threads) thread.join();
  return MPI_Finalize();
}
