/* A broadcast on MPI_COMM_SELF moves nothing, so a wrong one does no harm. */
#include <mpi.h>
#include <stddef.h>
#include <stdlib.h>

#define SHOW(buffer, count, type) MPI_Bcast(buffer, count, type, 0, MPI_COMM_SELF)
#define APART __attribute__((noipa))

struct vec3 { double x, y, z; };
struct particle { double x; int id; float mass; double scratch; };

static APART MPI_Datatype committed(MPI_Datatype type) {
  MPI_Type_commit(&type);
  return type;
}

static APART MPI_Datatype resized(MPI_Datatype type, MPI_Aint extent) {
  MPI_Type_create_resized(type, 0, extent, &type);
  return committed(type);
}

static APART MPI_Datatype two_fields(MPI_Datatype first, MPI_Aint at, MPI_Datatype second) {
  int lengths[] = {1, 1};
  MPI_Aint offsets[] = {0, at};
  MPI_Datatype members[] = {first, second}, type;
  MPI_Type_create_struct(2, lengths, offsets, members, &type);
  return committed(type);
}

/* x and id. */
static APART MPI_Datatype particle_type(void) {
  return resized(two_fields(MPI_DOUBLE, offsetof(struct particle, id), MPI_INT), sizeof(struct particle));
}
