// Races of one-sided calls on three ranks. The lines of each are marked with its name.
// With the argument "ordered", each has the synchronisation that it lacks.
#include <mpi.h>
#include <string.h>

enum { kCells = 16 };

static int rank, ordered, *cells;
static int data[kCells] = {1, 2, 3, 4, 5, 6, 7, 8}, got[kCells];
static MPI_Win win;

static void begin(void) {
  MPI_Win_allocate(sizeof data, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
  for (int i = 0; i < kCells; i++) cells[i] = 100 + i, got[i] = -1;
  MPI_Barrier(MPI_COMM_WORLD);
}

static void fence_if_ordered(void) {
  if (ordered) MPI_Win_fence(0, win);
}

static void between_fences(void) {
  MPI_Datatype every_other;
  MPI_Type_vector(4, 1, 2, MPI_INT, &every_other);
  MPI_Type_commit(&every_other);
  begin();
  MPI_Win_fence(0, win);
  if (rank == 0) MPI_Put(data, 4, MPI_INT, 2, 0, 4, MPI_INT, win);  // [put-get]
  fence_if_ordered();
  if (rank == 1) MPI_Get(got, 4, MPI_INT, 2, 2, 4, MPI_INT, win);  // [put-get]
  MPI_Win_fence(0, win);
  if (rank == 0) MPI_Put(data, 4, MPI_INT, 2, 0, 1, every_other, win);                // [strided]
  if (rank == 1) MPI_Put(data, 4, MPI_INT, 2, ordered ? 1 : 2, 1, every_other, win);  // [strided]
  MPI_Win_fence(0, win);
  const MPI_Op op = ordered ? MPI_SUM : MPI_MAX;
  if (rank == 0) MPI_Accumulate(data, 1, MPI_INT, 2, 0, 1, MPI_INT, MPI_SUM, win);  // [operators]
  if (rank == 1) MPI_Accumulate(data, 1, MPI_INT, 2, 0, 1, MPI_INT, op, win);       // [operators]
  if (rank == 2) MPI_Fetch_and_op(NULL, got, MPI_INT, 2, 0, MPI_NO_OP, win);
  MPI_Win_fence(0, win);
  const MPI_Datatype type = ordered ? MPI_INT : MPI_FLOAT;
  const float real = 1;
  const void* input = ordered ? (const void*)data : &real;
  if (rank == 0) MPI_Accumulate(data, 1, MPI_INT, 2, 1, 1, MPI_INT, MPI_MAX, win);  // [types]
  if (rank == 1) MPI_Accumulate(input, 1, type, 2, 1, 1, type, MPI_MAX, win);       // [types]
  MPI_Win_fence(0, win);
  if (rank == 0) MPI_Put(data, 1, MPI_INT, 1, 3, 1, MPI_INT, win);  // [from-window]
  fence_if_ordered();
  if (rank == 1) MPI_Put(cells + 3, 1, MPI_INT, 2, 9, 1, MPI_INT, win);  // [from-window]
  MPI_Win_fence(0, win);
  MPI_Win_free(&win);
  MPI_Type_free(&every_other);
}

static void owner_stores(void) {
  begin();
  MPI_Win_fence(0, win);
  if (rank == 0) MPI_Get(got, 4, MPI_INT, 1, 0, 4, MPI_INT, win);  // [store-under-get]
  if (rank == 1) cells[ordered ? 4 : 3] = 42;
  if (rank == 0) MPI_Put(data, 4, MPI_INT, 2, 0, 4, MPI_INT, win);  // [store-under-put]
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 2) cells[ordered ? 4 : 1] = 42;
  MPI_Win_fence(0, win);
  MPI_Win_free(&win);
}

static void owner_stores_under_locks(void) {
  begin();
  if (rank == 0) {
    MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
    MPI_Get(got, 4, MPI_INT, 1, 0, 4, MPI_INT, win);  // [store-under-lock]
    MPI_Put(data, 4, MPI_INT, 1, 4, 4, MPI_INT, win);
    MPI_Win_unlock(1, win);
  }
  if (ordered) MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1) cells[2] = 42;
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Win_free(&win);
}

static void origin_buffers(void) {
  int value = 1, both[2] = {0, 0};
  MPI_Request request;
  begin();
  MPI_Win_lock_all(0, win);
  if (rank == 0) {
    MPI_Put(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, win);  // [changed]
    if (ordered) MPI_Win_flush_local(1, win);
    value = 2;
    MPI_Win_flush_all(win);

    MPI_Rput(&value, 1, MPI_INT, 1, 1, 1, MPI_INT, win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    value = 3;

    MPI_Get(got, 1, MPI_INT, 1, 5, 1, MPI_INT, win);  // [stored-into]
    if (ordered) MPI_Win_flush_local_all(win);
    got[0] = 42;
    MPI_Win_flush_all(win);

    MPI_Get(both, 2, MPI_INT, 1, 2, 2, MPI_INT, win);  // [shared]
    if (ordered) MPI_Win_flush(1, win);
    MPI_Put(both + 1, 1, MPI_INT, 2, 0, 1, MPI_INT, win);  // [shared]
    MPI_Win_flush_all(win);

    MPI_Get(got, 1, MPI_INT, 1, 2, 1, MPI_INT, win);  // [sent-early]
    if (ordered) MPI_Win_flush(1, win);
    MPI_Send(got, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);  // [sent-early]
  }
  if (rank == 1) MPI_Recv(got, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
}

static void between_post_and_wait(void) {
  const int ranks[] = {0, 1, 2};
  MPI_Group world, group;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  begin();
  for (int round = 0; rank == 2 && round <= ordered; round++) {
    MPI_Group_incl(world, 2 - ordered, ranks + round, &group);
    MPI_Win_post(group, 0, win);
    MPI_Win_wait(win);
    MPI_Group_free(&group);
  }
  if (rank < 2) {
    MPI_Group_incl(world, 1, ranks + 2, &group);
    MPI_Win_start(group, 0, win);
    MPI_Put(data, 2, MPI_INT, 2, rank, 2, MPI_INT, win);  // [exposure]
    MPI_Win_complete(win);
    MPI_Group_free(&group);
  }
  MPI_Win_free(&win);
  MPI_Group_free(&world);
}

static void under_locks(void) {
  MPI_Request request;
  begin();
  MPI_Win_lock_all(0, win);
  if (rank == 0) MPI_Put(data, 4, MPI_INT, 1, 0, 4, MPI_INT, win);  // [wrong-flush]
  if (rank == 0) MPI_Win_flush(ordered, win);                       // [wrong-flush]
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1) MPI_Get(got, 4, MPI_INT, 1, 0, 4, MPI_INT, win);  // [wrong-flush]
  MPI_Win_unlock_all(win);
  MPI_Barrier(MPI_COMM_WORLD);

  if (rank == 0) {
    MPI_Win_lock(MPI_LOCK_SHARED, 2, 0, win);
    MPI_Put(data, 1, MPI_INT, 2, 0, 1, MPI_INT, win);  // [local-flush]
    MPI_Win_flush_local(2, win);                       // [local-flush]
    if (ordered) MPI_Win_flush(2, win);
    MPI_Get(got, 1, MPI_INT, 2, 0, 1, MPI_INT, win);  // [local-flush]

    MPI_Rget(got + 1, 1, MPI_INT, 2, 1, 1, MPI_INT, win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Rput(data, 1, MPI_INT, 2, 1, 1, MPI_INT, win, &request);  // [request]
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (ordered) MPI_Win_flush(2, win);
    MPI_Get(got + 2, 1, MPI_INT, 2, 1, 1, MPI_INT, win);  // [request]

    MPI_Accumulate(data, 1, MPI_INT, 2, 2, 1, MPI_INT, MPI_REPLACE, win);
    MPI_Accumulate(data, 1, MPI_INT, 2, 2, 1, MPI_INT, MPI_SUM, win);
    MPI_Win_unlock(2, win);
  }
  MPI_Win_free(&win);
}

// A reduction to rank 2 tells rank 1 nothing of rank 0. A message through rank 2 does.
static void by_messages(void) {
  int sum;
  begin();
  MPI_Win_lock(MPI_LOCK_SHARED, 2, 0, win);
  if (rank == 0) MPI_Put(data, 8, MPI_INT, 2, 0, 8, MPI_INT, win);  // [reduction]
  MPI_Win_flush(2, win);
  MPI_Reduce(&rank, &sum, 1, MPI_INT, MPI_SUM, 2, MPI_COMM_WORLD);
  if (ordered && rank == 2) MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
  if (ordered && rank == 1) MPI_Recv(NULL, 0, MPI_INT, 2, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (rank == 1) MPI_Get(got, 8, MPI_INT, 2, 0, 8, MPI_INT, win);  // [reduction]
  MPI_Win_unlock(2, win);
  MPI_Win_free(&win);
}

static void in_a_dynamic_window(void) {
  MPI_Aint address = 0;
  int value;
  MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
  MPI_Win_attach(win, got, sizeof got);
  MPI_Get_address(got, &address);
  MPI_Bcast(&address, 1, MPI_AINT, 2, MPI_COMM_WORLD);
  if (rank < 2) {
    MPI_Win_lock(ordered ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 2, 0, win);
    MPI_Put(data, 1, MPI_INT, 2, address, 1, MPI_INT, win);  // [shared-lock]
    MPI_Win_unlock(2, win);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Win_fence(0, win);
  if (rank == 0) MPI_Get(&value, 1, MPI_INT, 2, address, 1, MPI_INT, win);  // [store-to-attached]
  if (rank == 2) got[ordered] = 42;
  MPI_Win_fence(0, win);
  MPI_Win_detach(win, got);
  MPI_Win_free(&win);
}

static void by_a_flag(void) {
  int flag = 0;
  begin();
  MPI_Win_lock_all(0, win);
  if (rank == 0) {
    MPI_Put(data, 8, MPI_INT, 2, 0, 8, MPI_INT, win);
    MPI_Win_flush(2, win);
    MPI_Accumulate(data, 1, MPI_INT, 2, 9, 1, MPI_INT, MPI_REPLACE, win);
  }
  while (rank == 1 && flag != data[0]) {
    MPI_Fetch_and_op(NULL, &flag, MPI_INT, 2, 9, MPI_NO_OP, win);
    MPI_Win_flush(2, win);
  }
  if (rank == 1) MPI_Get(got, 8, MPI_INT, 2, 0, 8, MPI_INT, win);
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  ordered = argc > 1 && strcmp(argv[1], "ordered") == 0;
  between_fences();
  owner_stores();
  owner_stores_under_locks();
  origin_buffers();
  between_post_and_wait();
  under_locks();
  by_messages();
  in_a_dynamic_window();
  by_a_flag();
  return MPI_Finalize();
}
