// Groups, topologies, files and requests, on two ranks. With "wrong" each line that has a mark makes a mistake,
// which the library refuses or survives. The mark has the finding's severity, kind and message. With "right"
// it is its correct twin.
#include <mpi.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define SELF MPI_COMM_SELF
#define IGNORE MPI_STATUS_IGNORE
#define OK(call) ((call) == MPI_SUCCESS)

static int wrong, rank, peer, data[8];

static void drop(MPI_Comm* comm) {
  if (*comm != MPI_COMM_NULL) MPI_Comm_free(comm);
}

static void groups(void) {
  MPI_Group all, again, made;
  MPI_Comm comm = MPI_COMM_NULL;
  int beyond[] = {wrong ? 2 : 1}, twice[] = {0, !wrong}, range[][3] = {{0, 1, !wrong}}, size;
  MPI_Comm_group(WORLD, &all);  // info resource-leak: made 1 group that
  MPI_Comm_group(WORLD, &again);
  if (OK(MPI_Group_incl(all, 1, beyond, &made))) MPI_Group_free(&made);  // error invalid-argument: rank 2, but the group has only ranks 0 to 1
  if (OK(MPI_Group_incl(all, 2, twice, &made))) MPI_Group_free(&made);  // error invalid-argument: names rank 0 twice
  if (OK(MPI_Group_range_incl(all, 1, range, &made))) MPI_Group_free(&made);  // error invalid-argument: stride 0
  MPI_Group_size(wrong ? MPI_GROUP_NULL : MPI_GROUP_EMPTY, &size);  // error invalid-argument: null group
  MPI_Group_difference(all, again, &made);
  if (OK(MPI_Comm_split(SELF, wrong ? -5 : MPI_UNDEFINED, 0, &comm))) drop(&comm);  // error invalid-argument: color -5
  if (OK(MPI_Intercomm_create(SELF, wrong, WORLD, peer, 0, &comm))) drop(&comm);  // error invalid-argument: local leader 1
  MPI_Group_incl(all, 1, wrong ? &peer : &rank, &made);
  if (OK(MPI_Comm_create(WORLD, made, &comm))) drop(&comm);  // error collective-mismatch: All members of a group must pass the same
  MPI_Group_free(&made);
  if (!wrong) MPI_Group_free(&all);
  MPI_Group_free(&again);
}

static void topologies(void) {
  MPI_Comm grid = MPI_COMM_NULL, comm = MPI_COMM_NULL;
  int large[] = {2, 1 + wrong}, line[] = {2, 1}, open[] = {0, 7}, shape[] = {wrong ? 4 : 3, 0}, from, to, at[2];
  int outside[] = {wrong ? 2 : 1, 5}, periods[] = {wrong ? rank : 1 + rank, 0}, index[] = {1, 2}, edges[] = {1, 2 * wrong};
  MPI_Dims_create(6, 2, shape);  // error invalid-argument: cannot arrange 6 processes .* multiply to 4
  if (OK(MPI_Cart_create(WORLD, 2, large, open, 0, &comm))) drop(&comm);  // error invalid-argument: grid of 4 processes, but the communicator has only 2
  MPI_Cart_create(WORLD, 2, line, periods, 0, &comm);  // error collective-mismatch: periods .* \{false, false\}, but .* \{true, false\}
  drop(&comm);
  MPI_Cart_create(WORLD, 2, line, open, 0, &grid);
  MPI_Cart_rank(grid, outside, &to);  // error invalid-argument: coordinate 2 in a dimension of length 2
  MPI_Cart_coords(grid, 1 + wrong, 2, at);  // error invalid-argument: has rank 2
  MPI_Cart_shift(grid, 1 + wrong, 0, &from, &to);  // error invalid-argument: direction 2, but only 0 to 1
  MPI_Cart_shift(wrong ? WORLD : grid, 0, 1, &from, &to);  // error invalid-argument: without a Cartesian topology
  MPI_Neighbor_allgather(&rank, 1, MPI_INT, data, 1, MPI_INT, wrong ? WORLD : grid);  // error invalid-argument: without a topology
  drop(&grid);
  if (OK(MPI_Graph_create(WORLD, 2, index, edges, 0, &comm))) drop(&comm);  // error invalid-argument: edge to node 2
  int in = rank == 1 && !wrong, out = rank == 0, weight = 1;
  MPI_Dist_graph_create_adjacent(WORLD, in, &peer, &weight, out, &peer, &weight, MPI_INFO_NULL, 0, &comm);  // error collective-mismatch: rank 1 as a destination, but .* not have rank 0 as a source
  drop(&comm);
}

static void files(void) {
  const int create = MPI_MODE_CREATE | MPI_MODE_RDWR;
  const char* own = rank == 0 ? "own0" : "own1";
  MPI_File file, other;
  MPI_Datatype pair;
  MPI_Request request;
  if (OK(MPI_File_open(SELF, own, wrong ? MPI_MODE_CREATE : create, MPI_INFO_NULL, &file))) MPI_File_close(&file);  // error invalid-argument: exactly one of
  MPI_File_open(SELF, own, create, MPI_INFO_NULL, &file);
  MPI_File_write_at(file, wrong ? -4 : 0, data, 8, MPI_INT, IGNORE);  // error invalid-argument: negative offset
  MPI_File_write(wrong ? MPI_FILE_NULL : file, data, 8, MPI_INT, IGNORE);  // error invalid-argument: null file
  MPI_File_write(file, data, 2, wrong ? MPI_FLOAT : MPI_INT, IGNORE);  // error layout-mismatch: MPI_FLOAT .* lies on data
  MPI_File_seek(file, 0, wrong ? 0 : MPI_SEEK_SET);  // error invalid-argument: whence 0
  MPI_Type_contiguous(2, MPI_INT, &pair);
  if (!wrong) MPI_Type_commit(&pair);
  MPI_File_set_view(file, 0, MPI_INT, pair, "native", MPI_INFO_NULL);  // error invalid-argument: before MPI_Type_commit
  MPI_Type_free(&pair);
  MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
  MPI_File_write(file, data, wrong ? 6 : 8, MPI_BYTE, IGNORE);  // error invalid-argument: 6 bytes, which is not a whole number of the 4-byte
  MPI_File_write_all_begin(file, data, 1, MPI_INT);
  if (!wrong) MPI_File_write_all_end(file, data, IGNORE);
  MPI_File_write_all_begin(file, data, 1, MPI_INT);  // error call-order: before the end of the split collective
  MPI_File_write_all_end(file, data, IGNORE);
  MPI_File_iwrite_at(file, 0, data, 1, MPI_INT, &request);  // info resource-leak: freed without a wait, so MPI never says when its buffer may be used again
  wrong ? MPI_Request_free(&request) : MPI_Wait(&request, IGNORE);
  MPI_File_close(&file);

  MPI_File_open(SELF, own, wrong ? MPI_MODE_RDONLY : MPI_MODE_RDWR, MPI_INFO_NULL, &other);  // info resource-leak: opened 1 file that the program never closed
  MPI_File_write(other, data, 1, MPI_INT, IGNORE);  // error invalid-argument: opened with MPI_MODE_RDONLY
  if (!wrong) MPI_File_close(&other);

  MPI_Barrier(WORLD);
  MPI_File_open(WORLD, wrong ? own : rank ? "./own0" : "own0", MPI_MODE_RDWR, MPI_INFO_NULL, &file);  // error collective-mismatch: file name .* has own0, but .* has own1
  MPI_File_set_atomicity(file, wrong ? rank : 0);  // error collective-mismatch: atomicity flag .* has false, but .* has true
  MPI_File_close(&file);
}

static int query(void* state, MPI_Status* status) { return MPI_SUCCESS; }
static int release(void* state) { return MPI_SUCCESS; }
static int cancel(void* state, int complete) { return MPI_SUCCESS; }

static void requests(void) {
  MPI_Request request, both[2], copy;
  int in[2];
  MPI_Isend(data, 1, MPI_INT, peer, 0, WORLD, &both[0]);  // warning resource-leak: is never waited for on ranks 0, 1
  MPI_Isend(data, 1, MPI_INT, peer, 0, WORLD, &both[!wrong]);
  for (int turn = 0; turn < 2; turn++) MPI_Recv(in, 1, MPI_INT, peer, 0, WORLD, IGNORE);
  MPI_Waitall(wrong ? 1 : 2, both, MPI_STATUSES_IGNORE);

  MPI_Recv_init(in, 1, MPI_INT, peer, 1, WORLD, &request);  // info resource-leak: made 1 persistent request
  MPI_Start(&request);
  MPI_Send(data, 1, MPI_INT, peer, 1, WORLD);
  MPI_Wait(&request, IGNORE);
  if (!wrong) MPI_Request_free(&request);
  if (wrong) MPI_Start(both);  // error invalid-argument: null request

  MPI_Grequest_start(query, release, cancel, NULL, &request);  // warning resource-leak: MPI_Grequest_start .* still active
  MPI_Grequest_complete(request);
  if (!wrong) MPI_Wait(&request, IGNORE);

  MPI_Irecv(in, 1, MPI_INT, peer, 2, WORLD, &request);
  MPI_Cancel(&request);
  MPI_Request_free(&request);

  MPI_Win window;
  MPI_Win_create(data, sizeof data, 1, MPI_INFO_NULL, WORLD, &window);
  MPI_Win_lock_all(0, window);
  MPI_Rget(in, 1, MPI_INT, peer, 0, 1, MPI_INT, window, &request);  // warning resource-leak: request of MPI_Rget
  if (!wrong) MPI_Wait(&request, IGNORE);
  MPI_Win_flush_all(window);
  MPI_Rget(in + 1, 1, MPI_INT, peer, 0, 1, MPI_INT, window, &request);
  MPI_Win_unlock_all(window);
  if (!wrong || !OK(MPI_Request_free(&request))) MPI_Wait(&request, IGNORE);  // error invalid-argument: frees the active request of MPI_Rget
  MPI_Win_free(&window);

  MPI_Send_init(data, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request);
  MPI_Start(&request);
  if (!wrong) MPI_Wait(&request, IGNORE);
  MPI_Start(&request);  // error call-order: starts the request of MPI_Send_init .* again
  MPI_Wait(&request, IGNORE);
  MPI_Request_free(&request);

  MPI_Ibarrier(WORLD, &request);
  copy = request;
  if (wrong) MPI_Cancel(&copy);  // error invalid-argument: cancels the active request of MPI_Ibarrier
  MPI_Wait(&request, IGNORE);
}

int main(int argc, char** argv) {
  wrong = strcmp(argv[1], "wrong") == 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(SELF, MPI_ERRORS_RETURN);
  MPI_Comm_rank(WORLD, &rank);
  peer = 1 - rank;
  groups();
  topologies();
  files();
  requests();
  MPI_Finalize();
  return 0;
}
