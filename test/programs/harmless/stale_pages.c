/* Correct. Buffers that MPI has used are taken away, and their addresses then hold memory that the processor
   cannot read, as GPU memory does. MPI never touches what goes to MPI_PROC_NULL, so this needs no GPU. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096, SIZE = 2 * PAGE, REPEATS = 12000 };
static MPI_Comm line;
static _Alignas(PAGE) char static_data[SIZE];

/* Often enough for the probe's fast path. */
static void use(char* buffer, int repeats) {
  for (int i = 0; i < repeats; i++) MPI_Send(buffer, 8, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_SELF);
  MPI_Neighbor_alltoall(buffer, 8, MPI_BYTE, buffer + PAGE, 8, MPI_BYTE, line);
}

static void replace(char* buffer) {
  mmap(buffer, SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

static void protect(char* buffer) { mprotect(buffer, SIZE, PROT_NONE); }

static void shrink_heap(char* buffer) { brk(buffer); }

static void use_and_lose(char* buffer, void (*lose)(char*)) {
  for (int round = 0; round < 2; round++) {
    if (round == 1) lose(buffer);
    use(buffer, REPEATS);
  }
}

int main(int argc, char** argv) {
  int one = 1, no = 0;
  _Alignas(PAGE) char on_stack[SIZE];
  MPI_Init(&argc, &argv);
  MPI_Cart_create(MPI_COMM_SELF, 1, &one, &no, 0, &line);
  use_and_lose(mmap(0, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), replace);
  use_and_lose(static_data, protect);
  use_and_lose(on_stack, protect);
  mprotect(on_stack, SIZE, PROT_READ | PROT_WRITE);
  char* end = sbrk(SIZE + PAGE);
  use_and_lose(end + (-(uintptr_t)end % PAGE), shrink_heap);
  MPI_Comm_free(&line);
  MPI_Finalize();
  puts("ok");
}
