/* Reaches MPI through comm.c. A comment names each line that is on a path. */
#include <mpi.h>
#include <stdlib.h>

#define APART __attribute__((noinline))

void sum(double* x);
void share_one(void* buffer, MPI_Datatype type);
void share_deep(void* buffer, MPI_Datatype type, int levels);
void either(int first, double* x);

struct particle {
  double x;
  int id;
};
struct event {
  double time;
  int source;
};
struct event last;
struct particle* pool;

APART void total(double* value) { sum(value); /* total */ }

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  double mass = 1, energy = 2, peak = 3;
  struct particle probe = {1, 2};
  struct event* events = calloc(4, sizeof *events);
  pool = calloc(4, sizeof *pool);
  MPI_Datatype type;
  MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){MPI_DOUBLE, MPI_INT}, &type);
  MPI_Type_commit(&type);
  sum(&mass);                  /* mass */
  total(&energy);              /* energy */
  share_one(&probe, type);     /* probe */
  share_one(&last, type);      /* last */
  share_one(pool, type);       /* pool */
  share_deep(events, type, 6); /* events */
  either(argc, &peak);         /* peak */
  MPI_Type_free(&type);
  free(events);
  return MPI_Finalize();
}
