// Builds the datatypes that a file describes and passes them through MPI, on two ranks. For every buffer
// it writes a line with the direction, the count and what MPI_Pack makes of it.
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kReach = 1 << 20, kMostBlocks = 8 };

static unsigned char source[2 * kReach], target[2 * kReach], packed[kReach];
static FILE *cases, *report;

static int Number(void) {
  int number;
  if (fscanf(cases, "%d", &number) != 1) exit(3);
  return number;
}

static void Release(MPI_Datatype* type) {
  int integers, addresses, types, combiner;
  MPI_Type_get_envelope(*type, &integers, &addresses, &types, &combiner);
  if (combiner != MPI_COMBINER_NAMED) MPI_Type_free(type);
}

static MPI_Datatype Type(void) {
  char word[32];
  if (fscanf(cases, "%31s", word) != 1) exit(3);
#define IS(name) (strcmp(word, name) == 0)
#define NAMED(type) \
  if (IS(#type)) return type
  NAMED(MPI_CHAR);
  NAMED(MPI_BYTE);
  NAMED(MPI_SHORT);
  NAMED(MPI_INT);
  NAMED(MPI_UINT64_T);
  NAMED(MPI_FLOAT);
  NAMED(MPI_DOUBLE);
  NAMED(MPI_C_FLOAT_COMPLEX);
  NAMED(MPI_DOUBLE_INT);
  NAMED(MPI_SHORT_INT);

  // Every constructor is written as its inner types, then up to four lists of numbers.
  const int n = Number();
  MPI_Datatype inner[kMostBlocks], type;
  const int inner_count = IS("struct") ? n : 1;
  for (int i = 0; i < inner_count; ++i) inner[i] = Type();
  int a[kMostBlocks], b[kMostBlocks], c[kMostBlocks], d[kMostBlocks];
  MPI_Aint bytes[kMostBlocks];
  for (int i = 0; i < n; ++i) a[i] = Number(), bytes[i] = b[i] = Number(), c[i] = Number(), d[i] = Number();

  if (IS("dup"))
    MPI_Type_dup(*inner, &type);
  else if (IS("contiguous"))
    MPI_Type_contiguous(*a, *inner, &type);
  else if (IS("vector"))
    MPI_Type_vector(*c, *a, *b, *inner, &type);
  else if (IS("hvector"))
    MPI_Type_create_hvector(*c, *a, *bytes, *inner, &type);
  else if (IS("indexed"))
    MPI_Type_indexed(n, a, b, *inner, &type);
  else if (IS("hindexed"))
    MPI_Type_create_hindexed(n, a, bytes, *inner, &type);
  else if (IS("indexed_block"))
    MPI_Type_create_indexed_block(n, *a, b, *inner, &type);
  else if (IS("hindexed_block"))
    MPI_Type_create_hindexed_block(n, *a, bytes, *inner, &type);
  else if (IS("struct"))
    MPI_Type_create_struct(n, a, bytes, inner, &type);
  else if (IS("resized"))
    MPI_Type_create_resized(*inner, *bytes, *a, &type);
  else if (IS("subarray"))
    MPI_Type_create_subarray(n, a, b, c, *d ? MPI_ORDER_FORTRAN : MPI_ORDER_C, *inner, &type);
  else if (IS("darray")) {
    const int kinds[] = {MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
    int size = 1, inner_size;
    MPI_Type_size(*inner, &inner_size);
    if (inner_size == 0) *inner = MPI_INT;  // Open MPI refuses a darray of an empty type.
    for (int i = 0; i < n; ++i)
      size *= d[i], b[i] = kinds[b[i]], c[i] = c[i] ? c[i] : MPI_DISTRIBUTE_DFLT_DARG;
    const int rank = Number() % size, order = Number() ? MPI_ORDER_FORTRAN : MPI_ORDER_C;
    MPI_Type_create_darray(size, rank, n, a, b, c, d, order, *inner, &type);
  } else
    exit(3);
  for (int i = 0; i < inner_count; ++i) Release(&inner[i]);
  MPI_Type_commit(&type);
  return type;
}

static void Report(const char* direction, const void* buffer, int blocks, const int* counts,
                   const int* offsets, const MPI_Datatype* types) {
  int size = 0;
  for (int i = 0; i < blocks; ++i) {
    MPI_Pack((const char*)buffer + offsets[i], counts[i], types[i], packed, kReach, &size, MPI_COMM_SELF);
  }
  fprintf(report, "%s ", direction);
  for (int i = 0; i < size; ++i) fprintf(report, "%02x", packed[i]);
  fprintf(report, "\n");
}

static void PointToPoint(const char* mode, int count, MPI_Datatype type) {
  void *from = source + kReach, *to = target + kReach;
  MPI_Datatype sent = type, received = type;
  int sent_count = count, posted = count + (strcmp(mode, "short") == 0 ? 2 : 0);
  const int zero = 0;
  Report("send", from, 1, &count, &zero, &type);
  if (strcmp(mode, "bottom") == 0) {
    MPI_Aint address;
    MPI_Get_address(from, &address);
    MPI_Type_create_struct(1, &count, &address, &type, &sent);
    MPI_Get_address(to, &address);
    MPI_Type_create_hindexed(1, &count, &address, type, &received);
    from = to = MPI_BOTTOM;
    sent_count = posted = 1;
  } else if (strcmp(mode, "freed") == 0) {
    MPI_Type_dup(type, &sent);
    MPI_Type_dup(type, &received);
  }
  MPI_Type_commit(&sent);
  MPI_Type_commit(&received);
  MPI_Request requests[2];
  MPI_Irecv(to, posted, received, 0, 0, MPI_COMM_SELF, &requests[0]);
  if (received != type) MPI_Type_free(&received);
  // This one is likely to get the handle that was just freed.
  MPI_Datatype successor;
  MPI_Type_contiguous(7, MPI_SHORT, &successor);
  MPI_Type_commit(&successor);
  MPI_Isend(from, sent_count, sent, 0, 0, MPI_COMM_SELF, &requests[1]);
  if (sent != type) MPI_Type_free(&sent);
  MPI_Status statuses[2];
  MPI_Waitall(2, requests, statuses);
  MPI_Type_free(&successor);
  Report("receive", target + kReach, 1, &count, &zero, &type);
}

// The blocks lie in the reverse of the peers' order. With `w`, those for the other rank are plain doubles.
static void Exchange(int w, int rank, int count, MPI_Datatype type) {
  MPI_Aint lower, extent;
  MPI_Type_get_extent(type, &lower, &extent);
  const int counts[] = {count + rank, count + rank + 1}, places[] = {counts[1], 0};
  int offsets[] = {places[0] * (int)extent, 0};
  MPI_Datatype types[] = {type, type};
  if (w) types[1 - rank] = MPI_DOUBLE, offsets[0] = 4096;
  const void* from = source + kReach;
  void* to = target + kReach;
  Report("send", from, 2, counts, offsets, types);
  if (w)
    MPI_Alltoallw(from, counts, offsets, types, to, counts, offsets, types, MPI_COMM_WORLD);
  else
    MPI_Alltoallv(from, counts, places, type, to, counts, places, type, MPI_COMM_WORLD);
  Report("receive", to, 2, counts, offsets, types);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  char mode[32], name[4096];
  snprintf(name, sizeof name, "%s.%d", argv[1], rank);
  cases = fopen(argv[1], "r");
  report = fopen(name, "w");
  for (uint32_t i = 0; i < sizeof source; ++i) source[i] = (i * 2654435761u) >> 19;
  while (fscanf(cases, "%31s", mode) == 1) {
    const int count = Number();
    MPI_Datatype type = Type();
    if (mode[1] == '\0')
      Exchange(*mode == 'w', rank, count, type);
    else
      PointToPoint(mode, count, type);
    Release(&type);
    fflush(report);
  }
  MPI_Finalize();
}
