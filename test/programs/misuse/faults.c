// Runs the cases named in its arguments on two ranks. With "wrong" first each makes its mistake, on the line
// marked with its name, and with "right" each is its correct near twin.
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define LARGE 100000

static int wrong, rank, peer, out[LARGE], in[LARGE];

static MPI_Datatype every_other(int count, MPI_Datatype element) {
  MPI_Datatype type;
  MPI_Type_vector(count, 1, 2, element, &type);
  MPI_Type_commit(&type);
  return type;
}

// The library refuses each of these mistakes, and the program goes on.
static void arguments(void) {
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  MPI_Datatype type, other;
  MPI_Request request = MPI_REQUEST_NULL;
  double real[2] = {0};
  int flag;
  MPI_Send(out, 1, MPI_INT, wrong ? 2 : MPI_PROC_NULL, 0, WORLD);                           // [rank]
  MPI_Iprobe(MPI_ANY_SOURCE, wrong ? -7 : MPI_ANY_TAG, WORLD, &flag, MPI_STATUS_IGNORE);    // [tag]
  MPI_Bcast(out, 1, MPI_INT, wrong ? 2 : 1, WORLD);                                         // [root]
  MPI_Bcast(out, wrong ? -1 : 0, MPI_INT, 0, WORLD);                                        // [count]
  MPI_Sendrecv(NULL, wrong, MPI_INT, peer, 0, in, 1, MPI_INT, peer, 0, WORLD, MPI_STATUS_IGNORE);  // [buffer]
  MPI_Barrier(wrong ? MPI_COMM_NULL : MPI_COMM_SELF);                                       // [communicator]
  MPI_Bcast(out, 1, wrong ? MPI_DATATYPE_NULL : MPI_INT, 0, WORLD);                         // [datatype]
  MPI_Allreduce(real, real + 1, 1, MPI_DOUBLE, wrong ? MPI_BAND : MPI_MAX, WORLD);          // [operator]
  MPI_Allreduce(out, in, 1, MPI_INT, wrong ? MPI_OP_NULL : MPI_BAND, WORLD);                // [no operator]
  MPI_Test(&request, wrong ? NULL : &flag, MPI_STATUS_IGNORE);                              // [flag]
  if (MPI_Type_vector(2, wrong ? -1 : 0, 2, MPI_INT, &other) == MPI_SUCCESS) MPI_Type_free(&other);  // [length]
  for (int extent = 0; extent < 2; extent++) {
    if (MPI_Type_create_resized(wrong ? MPI_DATATYPE_NULL : MPI_INT, 0, extent, &other) == MPI_SUCCESS) MPI_Type_free(&other);  // [old type]
  }
  MPI_Type_contiguous(2, MPI_INT, &type);
  if (!wrong) MPI_Type_commit(&type);
  MPI_Type_set_name(type, "two");
  MPI_Bcast(out, 1, type, 0, WORLD);  // [uncommitted]
  MPI_Type_free(&type);
}

static void freed(void) {
  MPI_Comm copy, stale;
  MPI_Comm_dup(WORLD, &copy);
  stale = copy;
  MPI_Comm_free(&copy);
  MPI_Comm_dup(WORLD, &copy);
  stale = copy;
  if (wrong) MPI_Comm_free(&copy);
  MPI_Barrier(stale);  // [freed]
  if (wrong) MPI_Abort(WORLD, 1);
  MPI_Comm_free(&copy);
}

static void bottom(void) {
  MPI_Aint address;
  MPI_Datatype type;
  MPI_Get_address(out, &address);
  MPI_Type_create_hindexed_block(1, 4, &address, MPI_INT, &type);
  MPI_Type_commit(&type);
  MPI_Bcast(MPI_BOTTOM, 1, type, 0, WORLD);
  MPI_Type_free(&type);
}

static void types(void) {
  float reals[4];
  MPI_Datatype type = every_other(2, MPI_INT);
  MPI_Request first;
  if (rank == 0) {
    MPI_Send(reals, 1, MPI_FLOAT, 1, 1, WORLD);
    MPI_Send(out, 1, type, 1, 1, WORLD);
    MPI_Send(out, 0, MPI_INT, 1, 2, WORLD);
    MPI_Send(out, 1, MPI_INT, 1, 3, WORLD);
    MPI_Send(out, 1, MPI_INT, 1, 4, WORLD);
  } else {
    // The wildcard takes the first message, although it is completed after the second receive.
    MPI_Irecv(reals, 1, MPI_FLOAT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &first);
    MPI_Recv(wrong ? (void*)(reals + 1) : in, 3, wrong ? MPI_FLOAT : MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);  // [types]
    MPI_Wait(&first, MPI_STATUS_IGNORE);
    MPI_Recv(reals, 1, MPI_FLOAT, 0, 2, WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(in, 4, MPI_PACKED, 0, 3, WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(in, 4, wrong ? MPI_BYTE : MPI_INT, 0, 4, WORLD, MPI_STATUS_IGNORE);  // [bytes]
  }
  MPI_Type_free(&type);
}

static void sign(void) {
  MPI_Bcast(out, 1, wrong ? MPI_UNSIGNED : MPI_INT, 0, WORLD);  // [sign]
}

static void cancelled(void) {
  float real;
  MPI_Request request;
  MPI_Irecv(&real, 1, MPI_FLOAT, peer, 5, WORLD, &request);
  MPI_Cancel(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Barrier(WORLD);
  MPI_Sendrecv(out, 1, MPI_INT, peer, 5, in, 1, MPI_INT, peer, 5, WORLD, MPI_STATUS_IGNORE);
}

static void truncation(void) {
  if (rank == 0) MPI_Send(out, 3, MPI_INT, 1, 0, WORLD);
  if (rank == 1) MPI_Recv(in, wrong ? 2 : 4, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);  // [truncation]
}

static void collectives(void) {
  float reals[2] = {0};
  int counts[2] = {1, 2}, starts[2] = {0, 1};
  MPI_Reduce(out, in, 1, MPI_INT, wrong && rank ? MPI_MAX : MPI_SUM, 0, WORLD);  // [operators]
  MPI_Bcast(wrong && rank ? (void*)reals : out, 2, wrong && rank ? MPI_FLOAT : MPI_INT, 0, WORLD);  // [signature]
  MPI_Gatherv(out, wrong ? 1 : 1 + rank, MPI_INT, in, counts, starts, MPI_INT, 0, WORLD);  // [counts]
  MPI_Bcast(out, 0, MPI_INT, wrong ? rank : 0, WORLD);  // [roots]
}

static void missing(void) {
  if (rank == 1 || !wrong) MPI_Bcast(out, 0, MPI_INT, 1, WORLD);  // [missing]
}

static void overlap(void) {
  MPI_Datatype type = every_other(4, MPI_INT);
  MPI_Request requests[2];
  MPI_Irecv(in, 1, type, peer, 0, WORLD, requests);
  MPI_Irecv(in + (wrong ? 2 : 1), 1, type, peer, 0, WORLD, requests + 1);  // [overlap]
  for (int message = 0; message < 2; message++) MPI_Send(out, 4, MPI_INT, peer, 0, WORLD);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  MPI_Sendrecv(in, 1, type, peer, 0, in + (wrong ? 2 : 1), 1, type, peer, 0, WORLD, MPI_STATUS_IGNORE);  // [aliased]
  MPI_Allreduce(MPI_IN_PLACE, in, 4, MPI_INT, MPI_MAX, WORLD);
  MPI_Type_free(&type);
}

static void modified(void) {
  MPI_Request request;
  MPI_Issend(out, 8, MPI_INT, peer, 0, WORLD, &request);  // [modified]
  out[wrong ? 7 : 8]++;
  MPI_Recv(in, 8, MPI_INT, peer, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void unreceived(void) {
  if (rank == 0) MPI_Send(out, 1, MPI_INT, 1, 77, WORLD);  // [unreceived]
  if (rank == 1 && !wrong) MPI_Recv(in, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
}

static void leaks(void) {
  MPI_Comm copy;
  MPI_Request request;
  MPI_Comm_dup(WORLD, &copy);                                        // [leak]
  MPI_Irecv(in + LARGE - 1, 1, MPI_INT, peer, 99, WORLD, &request);  // [request]
  if (wrong) return;
  MPI_Cancel(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Comm_free(&copy);
}

static void buffered(void) {
  if (!wrong && rank == 1) MPI_Recv(in, 1, MPI_INT, peer, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Send(out, 1, MPI_INT, peer, 0, WORLD);  // [buffered]
  if (wrong || rank == 0) MPI_Recv(in, 1, MPI_INT, peer, 0, WORLD, MPI_STATUS_IGNORE);

  int size = 2 * (MPI_BSEND_OVERHEAD + sizeof(int));
  void* room = malloc(size);
  MPI_Buffer_attach(room, size);
  MPI_Bsend(out, 1, MPI_INT, peer, 0, WORLD);
  MPI_Recv(in, 1, MPI_INT, peer, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Buffer_detach(&room, &size);
  free(room);
}

static void window(void) {
  int* base;
  MPI_Win win;
  MPI_Win_allocate((2 + 2 * rank) * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &base, &win);
  MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
  MPI_Win_fence(0, win);
  if (rank == 0) MPI_Get(in, 2, MPI_INT, 1, wrong ? 3 : 2, 2, MPI_INT, win);  // [bounds]
  MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
  if (!wrong) MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win);
  MPI_Put(out, 1, MPI_INT, peer, 0, 1, MPI_INT, win);  // [epoch]
  if (!wrong) MPI_Win_unlock(peer, win);
  MPI_Win_free(&win);
}

// More calls than a sampled job keeps steps for.
static void busy(void) {
  for (int round = 0; round < 30000; round++) {
    MPI_Sendrecv(out, 1, MPI_INT, 0, 0, in, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  }
}

// ROMIO's file calls communicate through the MPI interface.
static void file(void) {
  MPI_File handle;
  MPI_File_open(WORLD, "faults.out", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &handle);
  MPI_File_set_view(handle, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
  MPI_File_write_at_all(handle, rank, out, 1, MPI_INT, MPI_STATUS_IGNORE);
#ifndef OPEN_MPI  // Its ROMIO crashes here.
  MPI_Request request;
  MPI_File_iwrite_at_all(handle, rank, out, 1, MPI_INT, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
#endif
  MPI_File_write_ordered(handle, out, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&handle);
}

static int send_on_delete(MPI_Comm comm, int key, void* value, void* state) {
  return MPI_Send(out, 1, MPI_INT, 1, 0, WORLD);
}

// Were the callback's message overlooked, the next would seem to meet the receive of an integer.
static void callback(void) {
  int key;
  float real = 0;
  if (rank == 0) {
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, send_on_delete, &key, NULL);
    MPI_Comm copy;
    MPI_Comm_dup(MPI_COMM_SELF, &copy);
    MPI_Comm_set_attr(copy, key, NULL);
    MPI_Comm_free(&copy);
    MPI_Send(&real, 1, MPI_FLOAT, 1, 0, WORLD);
  } else {
    MPI_Recv(in, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(&real, 1, MPI_FLOAT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  }
}

static void send_in_operator(void* from, void* to, int* count, MPI_Datatype* type) {
  MPI_Send(out, 1, MPI_INT, 1, 0, WORLD);
}

// The same from a reduction operator, whose calls are not recorded.
static void nested(void) {
  float real = 0;
  if (rank == 0) {
    MPI_Op op;
    MPI_Op_create(send_in_operator, 1, &op);
    MPI_Reduce_local(out, in, 1, MPI_INT, op);
    MPI_Op_free(&op);
    MPI_Send(&real, 1, MPI_FLOAT, 1, 0, WORLD);
  } else {
    MPI_Recv(in, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(&real, 1, MPI_FLOAT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  }
}

// A copy that is only started may come before another creation on one rank, and after it on the other.
static void creations(void) {
  MPI_Group everyone;
  MPI_Comm copy, made;
  MPI_Request request;
  MPI_Comm_group(WORLD, &everyone);
  if (rank == 0) MPI_Comm_idup(WORLD, &copy, &request);
  MPI_Comm_create_group(WORLD, everyone, 0, &made);
  if (rank == 1) MPI_Comm_idup(WORLD, &copy, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Barrier(copy);
  MPI_Bcast(out, 1, MPI_INT, 0, made);
  MPI_Comm_free(&copy);
  MPI_Comm_free(&made);
  MPI_Group_free(&everyone);
}

static void port(void) {
  char name[MPI_MAX_PORT_NAME] = "";
  MPI_Comm both;
  if (rank == 0) MPI_Open_port(MPI_INFO_NULL, name);
  MPI_Bcast(name, sizeof name, MPI_CHAR, 0, WORLD);
  if (rank == 0) MPI_Comm_accept(name, MPI_INFO_NULL, 0, MPI_COMM_SELF, &both);
  if (rank == 1) MPI_Comm_connect(name, MPI_INFO_NULL, 0, MPI_COMM_SELF, &both);
  MPI_Bcast(out, 1, MPI_INT, rank == 0 ? MPI_ROOT : 0, both);
  MPI_Comm_free(&both);
}

#define CASE(name) \
  if (strcmp(argv[index], #name) == 0) name()

int main(int argc, char** argv) {
  wrong = strcmp(argv[1], "wrong") == 0;
  if (wrong && strcmp(argv[2], "early") == 0) MPI_Barrier(WORLD);  // [early]
  MPI_Init(&argc, &argv);                                          // [unfinalized]
  MPI_Comm_rank(WORLD, &rank);
  peer = 1 - rank;
  for (int index = 2; index < argc; index++) {
    CASE(arguments); CASE(freed); CASE(bottom); CASE(types); CASE(cancelled); CASE(truncation); CASE(collectives);
    CASE(missing); CASE(overlap); CASE(modified); CASE(unreceived); CASE(leaks); CASE(buffered); CASE(window); CASE(busy);
    CASE(sign); CASE(file); CASE(callback); CASE(nested); CASE(port); CASE(creations);
  }
  if (wrong && strcmp(argv[2], "unfinalized") == 0) return 0;
  MPI_Finalize();
  if (wrong && strcmp(argv[2], "late") == 0) MPI_Barrier(WORLD);  // [late]
  return 0;
}
