/* After NAMES: the variable that is found, or "-", and the names of the buffer's first element. */
#include "types.h"

/* With a twin, only the variable can tell which struct is meant. */
struct twin { double time; int step; float weight; double spare; } twin;
typedef struct { short kind; struct vec3 position; float color[2]; } marker;
struct system { long steps; struct particle *cloud; struct particle probe; };

struct particle global[4];
static struct particle *pool;

static APART void *nameless(size_t size) { return calloc(1, size); }

static APART void pass_on(void *buffer, MPI_Datatype type) {
  SHOW(buffer, 1, type); /* NAMES local: x id */
  MPI_Barrier(MPI_COMM_SELF);
}

static APART void last_use(struct particle *only, MPI_Datatype type) {
  SHOW(only, 2, type); /* NAMES only: x id */
  MPI_Barrier(MPI_COMM_SELF);
}

static APART void variables(struct system *system, MPI_Datatype type, int length) {
  static struct twin kept[2];
  struct particle local[2] = {0}, sized[length], *heap = nameless(100 * sizeof *heap);
  for (int n = 0; n < length; n++) sized[n] = local[0];
  SHOW(global, 4, type); /* NAMES global: x id */
  SHOW(kept, 2, type); /* NAMES kept: time step */
  SHOW(&local[1], 1, type); /* NAMES local: x id */
  SHOW(sized, length, type); /* NAMES sized: x id */
  SHOW(heap, 2, type); /* NAMES heap: x id */
  for (int n = 50; n < 48 + 5 * length; n++) SHOW(&heap[n], 1, type); /* NAMES heap: x id */
  SHOW(pool, 2, type); /* NAMES pool: x id */
  SHOW(system->cloud, 2, type); /* NAMES system->cloud: x id */
  SHOW(&system->probe, 1, type); /* NAMES system: x id */
  SHOW(nameless(48), 2, type); /* NAMES -: field0 field1 */
  SHOW(heap, 2 * sizeof *heap, MPI_BYTE); /* NAMES heap: x id mass scratch */
  pass_on(local, type);
  free(heap);
}

static APART void shapes(void) {
  marker markers[2] = {0};
  struct vec3 points[2] = {0};
  int lengths[] = {1, 3, 2};
  MPI_Aint offsets[] = {0, offsetof(marker, position), offsetof(marker, color)};
  MPI_Datatype members[] = {MPI_SHORT, MPI_DOUBLE, MPI_FLOAT}, type, triple;
  MPI_Type_create_struct(3, lengths, offsets, members, &type);
  MPI_Type_commit(&type);
  MPI_Type_contiguous(3, MPI_DOUBLE, &triple);
  SHOW(markers, 2, type); /* NAMES markers: kind position.x position.y position.z color[0] color[1] */
  SHOW(nameless(sizeof(marker)), 1, type); /* NAMES -: kind position.x position.y position.z color[0] color[1] */
  SHOW(points, 2, committed(triple)); /* NAMES points: x y z */
  SHOW(points, 6, MPI_DOUBLE); /* NAMES points: x y z */
  SHOW(&points[0].y, 2, MPI_DOUBLE); /* NAMES points: */
  struct { double error; int rank; } worst = {0};
  SHOW(&worst, 1, MPI_DOUBLE_INT); /* NAMES worst: value index */
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  struct system *system = nameless(sizeof *system);
  system->cloud = nameless(48);
  pool = nameless(48);
  variables(system, particle_type(), argc + 1);
  last_use(nameless(48), particle_type());
  shapes();
  return MPI_Finalize();
}
