// more_waits SCENARIO hang|twin: as waits.c, for files, groups, lazy locks, and the persistent collectives
// and partitioned transfers of MPI 4.
#define _GNU_SOURCE
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

static int rank, hang, slow_disk, value, values[4];

static void be_late(void) {
  while (access(getenv("LATE_UNTIL"), F_OK) != 0) usleep(20000);
}

static void receive_int(int peer) { MPI_Recv(&value, 1, MPI_INT, peer, 0, WORLD, MPI_STATUS_IGNORE); }

// Rank 1 never comes, or comes late.
static void hold_up(void) {
  if (rank == 1) hang ? receive_int(0) : be_late();
}

static MPI_File open_file(MPI_Info info) {
  MPI_File file;
  MPI_File_open(WORLD, "data.bin", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, info, &file);
  return file;
}

static void file(void) {
  MPI_File file = open_file(MPI_INFO_NULL);
  if (rank == 1 && !hang) be_late(), MPI_File_write_all(file, values, 0, MPI_INT, MPI_STATUS_IGNORE);
  if (rank == 0) MPI_File_write_at_all(file, 0, values, 4, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

static void opening(void) {
  hold_up();
  MPI_File file = open_file(MPI_INFO_NULL);
  MPI_File_close(&file);
}

ssize_t pwrite(int descriptor, const void* data, size_t size, off_t offset) {
  if (slow_disk) be_late();
  return syscall(SYS_pwrite64, descriptor, data, size, offset);
}

ssize_t pwrite64(int descriptor, const void* data, size_t size, off_t offset) {
  return pwrite(descriptor, data, size, offset);
}

// It relies on a collective write that does not synchronise, as ROMIO's without collective buffering.
static void disk(void) {
  MPI_Info info;
  MPI_Info_create(&info);
  MPI_Info_set(info, "romio_cb_write", "disable");
  MPI_File file = open_file(info);
  if (rank == 1) receive_int(0);
  slow_disk = 1;
  MPI_File_write_at_all(file, rank * sizeof values, values, 4, MPI_INT, MPI_STATUS_IGNORE);
  if (rank == 0) MPI_Send(&value, 1, MPI_INT, 1, 0, WORLD);
  MPI_File_close(&file);
  MPI_Info_free(&info);
}

static void group(void) {
  MPI_Group everyone;
  MPI_Comm made;
  MPI_Comm_group(WORLD, &everyone);
  for (int step = 0; step < 2; ++step) {
    if (step == 1 && !hang) hold_up();
    MPI_Comm_create_group(WORLD, everyone, 5 + (hang && step == 1 && rank == 1), &made);
    MPI_Comm_free(&made);
  }
  MPI_Group_free(&everyone);
}

// Where the library takes a lock only when it must, rank 0 waits in the flush or the unlock.
static void locked(int flushes) {
  MPI_Win window;
  MPI_Win_create(values, sizeof values, sizeof(int), MPI_INFO_NULL, WORLD, &window);
  if (rank == 1) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
    MPI_Put(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
    MPI_Win_flush(1, window);
  }
  MPI_Barrier(WORLD);
  hold_up();
  if (rank == 0) {
    MPI_Win_lock_all(0, window);
    MPI_Put(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
    if (flushes) MPI_Win_flush(1, window);
    MPI_Win_unlock_all(window);
  } else {
    MPI_Win_unlock(1, window);
  }
  MPI_Win_free(&window);
}

static void unlock(void) { locked(0); }
static void flush(void) { locked(1); }

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
// The ranks start the two in opposite orders, which is legal. In its third step rank 1 is held up.
static void persistent(void) {
  MPI_Request both[2];
  MPI_Barrier_init(WORLD, MPI_INFO_NULL, &both[0]);
  MPI_Allreduce_init(&rank, values, 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &both[1]);
  for (int step = 0; step < 3; ++step) {
    MPI_Start(&both[rank]);
    if (step == 2) hold_up();
    MPI_Start(&both[1 - rank]);
    MPI_Waitall(2, both, MPI_STATUSES_IGNORE);
  }
  MPI_Request_free(&both[0]);
  MPI_Request_free(&both[1]);
}

// In its second step rank 1 leaves out the last partition, or is late with it.
static void partitioned(void) {
  MPI_Request request;
  if (rank == 0) MPI_Precv_init(values, 4, 1, MPI_INT, 1, 3, WORLD, MPI_INFO_NULL, &request);
  if (rank == 1) MPI_Psend_init(values, 4, 1, MPI_INT, 0, 3, WORLD, MPI_INFO_NULL, &request);
  for (int step = 0; step < 2; ++step) {
    MPI_Start(&request);
    if (rank == 1) {
      MPI_Pready_range(0, 1, request);
      MPI_Pready_list(1, (int[]){2}, request);
      if (step == 1 && !hang) be_late();
      if (step == 0 || !hang) MPI_Pready(3, request);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Request_free(&request);
}
#endif

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  hang = strcmp(argv[2], "hang") == 0;
#define SCENARIO(name) \
  if (strcmp(argv[1], #name) == 0) name()
  SCENARIO(file);
  SCENARIO(opening);
  SCENARIO(disk);
  SCENARIO(group);
  SCENARIO(unlock);
  SCENARIO(flush);
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
  SCENARIO(persistent);
  SCENARIO(partitioned);
#endif
  return MPI_Finalize();
}
