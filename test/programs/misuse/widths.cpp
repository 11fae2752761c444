// Arguments of the wrong width or length, on two ranks. Each marked line is wrong and the others are right. The
// faulty arrays have harmless values, or neighbours, so that the job goes on.
#include <mpi.h>

#include <array>
#include <cstdlib>
#include <vector>

#define WORLD MPI_COMM_WORLD
#define NOTHING_FROM(buffer) buffer, 0

struct Plan {
  std::vector<size_t> wide{0, 0};
  std::vector<int> counts{0, 0};
  std::array<int, 2> starts{};
  int data[4] = {};

  __attribute__((noinline)) void exchange() {
    MPI_Allgatherv(data, 0, MPI_INT, data + 2, (int*)wide.data(), starts.data(), MPI_INT, WORLD);  // error layout-mismatch: counts as int \(4 bytes\), but wide is made of .* \(8 bytes\)
    MPI_Allgatherv(data, 0, MPI_INT, data + 2, &counts[0], starts.data(), MPI_INT, WORLD);
    asm volatile("");
  }
};

static int data[4];
static MPI_Request lone[1] = {MPI_REQUEST_NULL};

__attribute__((noinline)) static void collectives(int rank) {
  int counts[2] = {1, 1}, none[2] = {}, unused = 0;
  auto* starts = static_cast<long*>(calloc(2, sizeof(long)));
  MPI_Allgatherv(data, 0, MPI_INT, data + 2, none,  // error layout-mismatch: displacements as int .* starts is made of long
                 reinterpret_cast<int*>(starts), MPI_INT, WORLD);
  // The same memory, now filled with ints.
  ((int*)starts)[1] = 1;
  MPI_Allgatherv(data, 1, MPI_INT, data + 2, counts, (int*)starts, MPI_INT, WORLD);
  // Only the root reads these arrays.
  if (rank == 1) MPI_Gatherv(data, 0, MPI_INT, nullptr, &unused, &unused, MPI_INT, 0, WORLD);
  if (rank == 0) MPI_Gatherv(data, 0, MPI_INT, data + 2, none, none, MPI_INT, 0, WORLD);
  MPI_Gatherv(NOTHING_FROM(data), MPI_INT, data + 2, none, none, MPI_INT, 0, WORLD);
  free(starts);
}

__attribute__((noinline)) static void addresses() {
  int narrow[4] = {}, lengths[2] = {1, 1};
  MPI_Aint at[2] = {0, 4};
  char* pointer;
  MPI_Datatype type;
  MPI_Get_address(data, (MPI_Aint*)&narrow[2]);  // error layout-mismatch: address as MPI_Aint \(8 bytes\), but narrow\[…\] is int
  MPI_Get_address(data, (MPI_Aint*)&pointer);
  MPI_Type_create_hindexed(1, lengths, (MPI_Aint*)narrow, MPI_INT, &type);  // error layout-mismatch: displacements as MPI_Aint
  MPI_Type_free(&type);
  MPI_Type_create_hindexed(2, lengths, at, MPI_INT, &type);
  MPI_Type_free(&type);
}

__attribute__((noinline)) static void statuses(bool few) {
  MPI_Request two[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  MPI_Status both[2];
  // An optimiser makes one call of these two.
  if (few) {
    MPI_Waitall(1, lone, both);
  } else {
    MPI_Waitall(2, two, both);
  }
}

// No message comes, so the test writes no status.
__attribute__((noinline)) static void lengths() {
  MPI_Status one[1];
  MPI_Request two[2];
  int done;
  for (int index = 0; index < 2; index++) MPI_Irecv(data + index, 1, MPI_INT, 0, 9, WORLD, &two[index]);
  MPI_Testall(2, two, &done, one);  // error layout-mismatch: takes 2 elements as its statuses, but one has room for only 1
  for (MPI_Request& request : two) MPI_Cancel(&request);
  MPI_Waitall(2, two, MPI_STATUSES_IGNORE);
}

__attribute__((noinline)) static void windows() {
  int* memory = data;
  MPI_Win window;
  MPI_Win_create(&memory, sizeof data, 1, MPI_INFO_NULL, WORLD, &window);  // error layout-mismatch: 16 bytes as its window, but memory has only 8\. Pass the pointer itself
  MPI_Win_free(&window);
  MPI_Win_create(memory, sizeof data, 1, MPI_INFO_NULL, WORLD, &window);
  MPI_Win_free(&window);
}

int main(int argc, char** argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  Plan().exchange();
  collectives(rank);
  addresses();
  statuses(rank == 0);
  statuses(rank == 1);
  MPI_Request request;
  MPI_Irecv(data, 1, MPI_INT, 1 - rank, -1, WORLD, &request);  // warning invalid-argument: has tag -1, .* write MPI_ANY_TAG
  MPI_Send(data + 1, 1, MPI_INT, 1 - rank, 0, WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  lengths();
  windows();
  MPI_Finalize();
}
