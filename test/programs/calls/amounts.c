// Correct. Calls that move less than their buffers hold, or move data in both directions.
#include <mpi.h>
#include <stddef.h>

#define WORLD MPI_COMM_WORLD

static int rank, peer, out[100] = {1, 2, 3}, in[100];

static void messages(void) {
  MPI_Request request;
  MPI_Message message;
  if (rank == 0) {
    for (int tag = 0; tag < 3; tag++) MPI_Send(out, 1, MPI_INT, 1, tag, WORLD);
    MPI_Sendrecv(out, 1, MPI_INT, 1, 3, in, 100, MPI_INT, 1, 3, WORLD, MPI_STATUS_IGNORE);
  } else {
    MPI_Recv_init(in, 4, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, 4, MPI_INT, &message, MPI_STATUS_IGNORE);
    MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(in, 4, MPI_INT, &message, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(in, 4, MPI_INT, 0, 3, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
  }
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
  for (int round = 0; round < 2; round++) {
    MPI_Isendrecv(out, 1, MPI_INT, peer, 4, in, 4, MPI_INT, round ? MPI_ANY_SOURCE : peer, 4, WORLD,
                  &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
#endif
}

// Each rank of the line has one neighbour.
static void neighbours(void) {
  MPI_Comm line;
  MPI_Cart_create(WORLD, 1, (int[]){2}, (int[]){0}, 0, &line);
  MPI_Neighbor_alltoall(out, 3, MPI_INT, in, 3, MPI_INT, line);
  MPI_Comm_free(&line);
}

static void window(void) {
  MPI_Win window;
  MPI_Request request;
  int* base;
  MPI_Win_allocate(sizeof in, sizeof(int), MPI_INFO_NULL, WORLD, &base, &window);
  MPI_Win_lock_all(0, window);
  if (rank == 1) {
    MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, in, 100, MPI_INT, 0, 0, 100, MPI_INT, MPI_NO_OP, window);
    MPI_Win_flush(0, window);
    MPI_Rget_accumulate(out, 5, MPI_INT, in, 5, MPI_INT, 0, 0, 5, MPI_INT, MPI_SUM, window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Fetch_and_op(out, in, MPI_INT, 0, 0, MPI_NO_OP, window);
    MPI_Win_flush(0, window);
    MPI_Compare_and_swap(out, out + 1, in, MPI_INT, 0, 0, window);
    MPI_Put(out, 9, MPI_INT, MPI_PROC_NULL, 0, 9, MPI_INT, window);
  }
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
}

static void file(const char* path) {
  MPI_File file;
  MPI_Request request;
  MPI_File_open(MPI_COMM_SELF, path, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  MPI_File_iwrite_at(file, 0, out, 3, MPI_INT, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_File_sync(file);
  MPI_File_read_at(file, 0, in, 100, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_read_at_all_begin(file, 0, in, 2, MPI_INT);
  MPI_File_read_at_all_end(file, in, MPI_STATUS_IGNORE);
#ifdef OPEN_MPI
  const int count = 3;  // It never completes a nonblocking read past the end.
#else
  const int count = 100;
#endif
  MPI_File_iread_at(file, 0, in, count, MPI_INT, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  peer = 1 - rank;
  messages();
  neighbours();
  window();
  if (rank == 1) file(argv[1]);
  return MPI_Finalize();
}
