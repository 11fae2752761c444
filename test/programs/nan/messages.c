// messages STEPS BAD_STEP: sends floats in every way, STEPS times. From BAD_STEP on, some are not finite on
// rank 1. Integers, holes and parts that go nowhere have the bits of a NaN all along.
#define _GNU_SOURCE
#include <complex.h>
#include <fenv.h>
#include <math.h>
#include <mpi.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct particle {
  long id;
  float mass;
  double position[3];
};

static int rank, peer, bad;

static double value(void) { return bad ? __builtin_nans("") : 1; }

static void exchange(const void* out, int count, MPI_Datatype type) {
  static char in[1024];
  MPI_Request request;
  MPI_Irecv(in, count, type, peer, 0, MPI_COMM_WORLD, &request);
  MPI_Send(out, count, type, peer, 0, MPI_COMM_WORLD); /* EXCHANGE */
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static MPI_Datatype committed(MPI_Datatype type) {
  MPI_Type_commit(&type);
  return type;
}

// The library refuses the call before it reads the buffer, whose second page cannot be read.
static void send_unreadable(void) {
  char* pages = mmap(NULL, 3 * 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + 4096, 4096, PROT_NONE);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Send(pages, 3 * 512, MPI_DOUBLE, 99, 0, MPI_COMM_WORLD); /* UNREADABLE */
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  peer = 1 - rank;
  const int steps = atoi(argv[1]), bad_step = atoi(argv[2]);
  MPI_Datatype column, particle;
  MPI_Type_vector(3, 1, 2, MPI_DOUBLE, &column);
  MPI_Type_create_struct(3, (int[]){1, 1, 3}, (MPI_Aint[]){0, 8, offsetof(struct particle, position)},
                         (MPI_Datatype[]){MPI_LONG, MPI_FLOAT, MPI_DOUBLE}, &particle);
  column = committed(column), particle = committed(particle);
  double kept[3] = {0}, kept_in[3], window[2];
  MPI_Request persistent[2], request;
  MPI_Send_init(kept, 3, MPI_DOUBLE, peer, 1, MPI_COMM_WORLD, &persistent[0]); /* PERSISTENT */
  MPI_Recv_init(kept_in, 3, MPI_DOUBLE, peer, 1, MPI_COMM_WORLD, &persistent[1]);
  MPI_Win win;
  MPI_Win_create(window, sizeof window, sizeof *window, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
  MPI_Win_fence(0, win);
  MPI_Comm line;
  MPI_Cart_create(MPI_COMM_WORLD, 1, (int[]){2}, (int[]){0}, 0, &line);
  feenableexcept(FE_INVALID);

  for (int step = 1; step <= steps; step++) {
    bad = rank == 1 && bad_step > 0 && step >= bad_step;
    double in[4], out[4] = {1, 2, value(), 4}, sum;
    MPI_Sendrecv(/* HALO */ out, 4, MPI_DOUBLE, peer, 0, in, 4, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);

    float single = bad ? -INFINITY : 0, single_in;
    MPI_Isend(&single, 1, MPI_FLOAT, peer, 0, MPI_COMM_WORLD, &request); /* NONBLOCKING */
    MPI_Recv(&single_in, 1, MPI_FLOAT, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);

    kept[1] = value();
    MPI_Startall(2, persistent);
    MPI_Waitall(2, persistent, MPI_STATUSES_IGNORE);

    exchange((double[]){0, NAN, 0, NAN, value()}, 1, column); /* COLUMN */
    struct particle particles[2] = {{-1, 1, {0}}, {-1, 1, {0, 0, value()}}};
    exchange(particles, 2, particle); /* STRUCT */
    exchange((long[]){-1, -1}, 2, MPI_LONG);
    exchange((double complex[]){1, CMPLX(0, value())}, 2, MPI_C_DOUBLE_COMPLEX); /* COMPLEX */
    exchange((long double[]){1, bad ? NAN : 0}, 2, MPI_LONG_DOUBLE);             /* EXTENDED */

    double one = value();
    MPI_Bcast(&one, 1, MPI_DOUBLE, 1, MPI_COMM_WORLD); /* BCAST */
    const double parts[] = {0, NAN, 0, value()};
    const int counts[] = {2, 2}, starts[] = {2, 2}, in_starts[] = {0, 2};
    MPI_Alltoallv(/* ALLTOALLV */ parts, counts, starts, MPI_DOUBLE, in, counts, in_starts, MPI_DOUBLE,
                  MPI_COMM_WORLD);
    const double sides[] = {rank == 0 ? NAN : 0, rank == 1 ? NAN : 0};
    MPI_Neighbor_alltoall(sides, 1, MPI_DOUBLE, in, 1, MPI_DOUBLE, line);
    MPI_Put(&out[1], 2, MPI_DOUBLE, peer, 0, 2, MPI_DOUBLE, win); /* PUT */
    MPI_Win_fence(0, win);

    if (step < steps) continue;
    fedisableexcept(FE_INVALID);
    MPI_Allreduce(&one, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); /* SUM */
  }
  if (argc > 3) send_unreadable();
  MPI_Request_free(&persistent[0]), MPI_Request_free(&persistent[1]);
  MPI_Type_free(&column), MPI_Type_free(&particle);
  MPI_Win_free(&win);
  MPI_Comm_free(&line);
  return MPI_Finalize();
}
