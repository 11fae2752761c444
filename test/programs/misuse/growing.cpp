// A vector that grows, and an array that is deleted, under a pending receive. Then a fork and a signal
// handler that give up memory, which must go as they do without the probe.
#include <dlfcn.h>
#include <mpi.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <vector>

static MPI_Request request;

static void Cancel() {
  MPI_Cancel(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  std::vector<double> cells(100);
  MPI_Irecv(cells.data(), 100, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &request);  // [vector]
  cells.push_back(1);                                                       // [grows]
  Cancel();

  auto* row = new double[100];
  MPI_Irecv(row + 10, 91, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &request);  // [array]
  delete[] row;                                                        // [deletes]
  Cancel();

  row = new double[100];
  MPI_Irecv(row, 100, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &request);
  signal(SIGUSR1, [](int) { munmap(mmap(nullptr, 1 << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1 << 30); });
  raise(SIGUSR1);
  if (fork() == 0) {
    delete[] row;
    _exit(7);
  }
  int status = 0;
  wait(&status);
  Cancel();
  delete[] row;
  // UCX and Open MPI overwrite the function that they find, to hear of what libc's own `free` unmaps.
  Dl_info unmap{};
  dladdr(dlsym(RTLD_DEFAULT, "munmap"), &unmap);
  printf("child %d, munmap in %s\n", WEXITSTATUS(status), basename(unmap.dli_fname));
  MPI_Finalize();
}
