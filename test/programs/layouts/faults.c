/* Each marked call is wrong, as the pattern after FAULT says. Every other call is right. */
#include <complex.h>
#include <stdbool.h>
#include <string.h>

#include "types.h"

static float table[8];
static double *field;
struct grid { int size; float *cells; };

static APART void scalars(void) {
  float single[4] = {0};
  SHOW(single, 2, MPI_DOUBLE); /* FAULT MPI_DOUBLE \(an 8-byte real\) lies on single\[0\], of type float */
  SHOW(single, 4, MPI_FLOAT);
  size_t total = 0;
  SHOW(&total, 1, MPI_INT); /* FAULT lies on total, of type size_t \(an 8-byte integer\) */
  SHOW(&total, 1, MPI_LONG);
  bool flags[4] = {0};
  SHOW(flags, 1, MPI_INT); /* FAULT flags\[0\] */
  SHOW(flags, 4, MPI_C_BOOL);
  SHOW(table, 8, MPI_INT); /* FAULT table\[0\] */
  SHOW(table, 8, MPI_FLOAT);
}

static APART void pointers(int *counts, struct grid *grid, double **rows) {
  SHOW(counts, 2, MPI_FLOAT); /* FAULT counts points to int */
  SHOW(counts, 2, MPI_UNSIGNED);
  MPI_Datatype column;
  MPI_Type_create_hvector(4, 1, 3, MPI_INT, &column);
  SHOW(counts, 1, committed(column)); /* FAULT at byte 3\) lies across counts\[0\] */
  MPI_Type_create_hvector(4, 1, 3 * sizeof(int), MPI_INT, &column);
  SHOW(counts, 1, committed(column));
  SHOW(field + 40, 2, MPI_LONG); /* FAULT field\[40\] */
  SHOW(field + 40, 2, MPI_DOUBLE);
  SHOW(grid->cells, 2, MPI_DOUBLE); /* FAULT grid->cells\[0\] */
  SHOW(grid->cells, 2, MPI_FLOAT);
  SHOW(rows, 2, MPI_DOUBLE); /* FAULT an 8-byte pointer */
  SHOW(rows[1], 2, MPI_DOUBLE);
}

static APART void structs(struct particle *cloud) {
  MPI_Datatype unresized = two_fields(MPI_DOUBLE, offsetof(struct particle, id), MPI_INT);
  SHOW(cloud, 3, unresized); /* FAULT extent 16, but struct particle has size 24 */
  SHOW(cloud, 1, unresized);
  SHOW(cloud, 3, particle_type());
  SHOW(cloud, 3, resized(unresized, 32)); /* FAULT extent 32, but struct particle has size 24 */
  MPI_Datatype three;
  MPI_Type_contiguous(3, unresized, &three);
  SHOW(cloud, 1, committed(three)); /* FAULT extent 16 */
  SHOW(cloud, 1, two_fields(MPI_DOUBLE, 12, MPI_INT)); /* FAULT at byte 12\) lies on cloud\[0\].mass */
  SHOW(cloud, 1, two_fields(MPI_DOUBLE, 12, MPI_FLOAT));
  SHOW(cloud, 3, MPI_DOUBLE); /* FAULT cloud\[0\].id */
  SHOW(&cloud[1].id, 2, resized(MPI_INT, sizeof *cloud));
  MPI_Datatype masses;
  MPI_Type_vector(3, 1, 6, MPI_FLOAT, &masses);
  SHOW(&cloud->mass, 1, committed(masses));

  struct vec3 points[4] = {0};
  MPI_Datatype plane = two_fields(MPI_DOUBLE, 8, MPI_DOUBLE);
  SHOW(points, 4, plane); /* FAULT extent 16, but struct vec3 has size 24 */
  SHOW(points, 4, resized(plane, sizeof *points));
  SHOW(points, 12, MPI_DOUBLE);
}

static APART void pairs(void) {
  struct { int index; float value; } swapped = {0};
  struct { double value; long index; } wide = {0};
  struct { double value; int index; } right[2] = {0};
  int both[2] = {0};
  SHOW(&swapped, 1, MPI_FLOAT_INT); /* FAULT the value of MPI_FLOAT_INT .* on swapped.index */
  SHOW(&wide, 1, MPI_DOUBLE_INT); /* FAULT the index of MPI_DOUBLE_INT .* on wide.index */
  SHOW(right, 2, MPI_DOUBLE_INT);
  SHOW(both, 1, MPI_2INT);
}

static APART void pass_on(void *buffer, int count) {
  SHOW(buffer, count, MPI_INT); /* FAULT 4 bytes past the end of few, */
  MPI_Barrier(MPI_COMM_SELF);
}

static APART void counts(void) {
  int few[4] = {0}, copy[4];
  char word[8] = "";
  MPI_Request request;
  SHOW(few, 5, MPI_INT); /* FAULT a count of 5 reaches 4 bytes past the end of few, which has 16 bytes */
  SHOW(few, 4, MPI_INT);
  SHOW(&table[6], 3, MPI_FLOAT); /* FAULT from byte 24, reaches 4 bytes past the end of table */
  SHOW(&table[6], 2, MPI_FLOAT);
  SHOW(word, 9, MPI_BYTE); /* FAULT 1 byte past the end of word */
  SHOW(word, 8, MPI_BYTE);
  MPI_Irecv(copy, 100, MPI_INT, 0, 0, MPI_COMM_SELF, &request); /* FAULT a count of 100 */
  MPI_Send(few, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  pass_on(few, 4);
  pass_on(few, 5);
  for (int n = 1; n <= 16; n++) SHOW(table, n, MPI_FLOAT); /* FAULT past the end of table */
}

static APART void untyped(void *buffer, MPI_Datatype type) {
  SHOW(buffer, 2, type);
  MPI_Barrier(MPI_COMM_SELF);
}

static APART void by_tail_call(void *buffer) { SHOW(buffer, 2, MPI_INT); }

static APART void ordinary(struct particle *cloud) {
  SHOW(cloud, 3 * sizeof *cloud, MPI_BYTE);
  SHOW(cloud, 3 * sizeof *cloud, MPI_CHAR);
  SHOW(cloud, 3 * sizeof *cloud, MPI_PACKED);
  SHOW(cloud, sizeof *cloud / sizeof(int), MPI_INT);
  char packet[64] = {0};
  SHOW(packet + 8, 2, MPI_DOUBLE);
  union { double real; int halves[2]; } either = {0};
  SHOW(&either, 2, MPI_INT);
  double work[8] = {0};
  SHOW((int *)work, 2, MPI_INT);
  untyped(work, MPI_INT);
  by_tail_call(work);
  int *indices = (int *)&work[4];
  SHOW(indices, 4, MPI_INT);
  SHOW(work, 4, MPI_C_DOUBLE_COMPLEX);
  double complex waves[2] = {0};
  SHOW(waves, 4, MPI_DOUBLE);
  enum { OFF, ON } mode = ON;
  SHOW(&mode, 1, MPI_INT);
  struct { unsigned low : 4, high : 28; } bits = {0};
  SHOW(&bits, 1, MPI_UNSIGNED);
  struct { float x, y, z; } __attribute__((aligned(16))) padded[2] = {0};
  SHOW(padded, 8, MPI_FLOAT);
  SHOW(work, 0, MPI_INT);
  MPI_Send(work, 100, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_SELF);

  /* One datatype over separate variables. */
  double step = 0;
  int steps = 0;
  SHOW(&step, 1, two_fields(MPI_DOUBLE, (char *)&steps - (char *)&step, MPI_INT));
  SHOW(field, 1, two_fields(MPI_DOUBLE, (char *)cloud - (char *)field + 8, MPI_INT));

  struct message { int length; double data[1]; } *message = calloc(1, 100);
  SHOW(message->data, 8, MPI_DOUBLE);
  free(message);
}

static APART double *hidden(void) { return malloc(400); }

static APART void reused_memory(int which) {
  float *stale = malloc(400);
  SHOW(stale, 2, MPI_FLOAT);
  free(stale);
  SHOW(memset(hidden(), 0, 400), 2, MPI_DOUBLE);

  /* An optimiser gives these one stack slot, and may merge the two calls. */
  if (which) {
    int narrow[2] = {0};
    SHOW(narrow, 2, MPI_INT);
  } else {
    double broad[4] = {0};
    SHOW(broad, 4, MPI_DOUBLE);
  }
  SHOW(((long[8]){0}), 8, MPI_LONG);
  short later[2] = {0};
  SHOW(later, 2, MPI_SHORT);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  field = calloc(100, sizeof *field);
  struct grid *grid = calloc(1, sizeof *grid);
  grid->cells = calloc(100, sizeof *grid->cells);
  double **rows = calloc(2, sizeof *rows);
  rows[1] = calloc(100, sizeof **rows);
  scalars();
  pointers(calloc(100, sizeof(int)), grid, rows);
  structs(calloc(8, sizeof(struct particle)));
  pairs();
  counts();
  ordinary(calloc(8, sizeof(struct particle)));
  reused_memory(0);
  reused_memory(1);
  return MPI_Finalize();
}
