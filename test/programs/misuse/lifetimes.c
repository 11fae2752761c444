// Buffers that end, change or are too short while MPI may use them. The first argument is `wrong` or `right`.
// Each fault is made harmless, so that one job can show them all: the message has arrived, or never comes.
#define _GNU_SOURCE
#include <malloc.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
#define NOINLINE __attribute__((noinline))
enum { NEVER = 99, PAGE = 4096, LARGE = 1 << 22 };

static int wrong, rank, peer;
static MPI_Request request;

static void cancel(void) {
  MPI_Cancel(&request);
  MPI_Wait(&request, IGNORE);
}

static void cancel_if(int now) {
  if (now) cancel();
}

static char *map(int pages) {
  return mmap(NULL, pages * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void *free_on_thread(void *block) {
  free(block);  // [thread frees]
  return NULL;
}

static void released(void) {
  int *cells = malloc(400);
  MPI_Irecv(cells + 50, 4, MPI_INT, peer, NEVER, WORLD, &request);  // [free]
  cancel_if(!wrong);
  free(cells);  // [frees]
  cancel_if(wrong);

  cells = malloc(400);
  MPI_Irecv(cells, 4, MPI_INT, peer, NEVER, WORLD, &request);  // [realloc]
  cancel_if(!wrong);
  cells = realloc(cells, 4000);  // [reallocates]
  cancel_if(wrong);

  pthread_t thread;
  MPI_Irecv(cells, 4, MPI_INT, peer, NEVER, WORLD, &request);  // [thread]
  cancel_if(!wrong);
  pthread_create(&thread, NULL, free_on_thread, cells);
  pthread_join(thread, NULL);
  cancel_if(wrong);

  char *pages = map(3);
  MPI_Irecv(pages + PAGE, 4, MPI_INT, peer, NEVER, WORLD, &request);  // [munmap]
  munmap(pages + (wrong ? PAGE : 0), PAGE);                           // [unmaps]
  cancel();

  pages = map(2);
  MPI_Irecv(pages + (wrong ? PAGE : 0), 4, MPI_INT, peer, NEVER, WORLD, &request);  // [mremap]
  mremap(pages, 2 * PAGE, PAGE, MREMAP_MAYMOVE);                                    // [remaps]
  cancel();

  MPI_Alloc_mem(400, MPI_INFO_NULL, &cells);
  MPI_Recv_init(cells, 4, MPI_INT, peer, NEVER, WORLD, &request);  // [persistent]
  MPI_Start(&request);
  cancel_if(!wrong);
  MPI_Free_mem(cells);  // [frees memory]
  cancel_if(wrong);
  MPI_Request_free(&request);
}

// Only one call in many is kept by then.
static void late(void) {
  for (int step = 0; step <= 30001; step++) {
    int *cell = malloc(sizeof(int));
    MPI_Irecv(cell, 1, MPI_INT, 0, NEVER, MPI_COMM_SELF, &request);  // [late]
    cancel_if(!wrong || step < 30001);
    free(cell);
  }
  cancel_if(wrong);
}

static NOINLINE void post_local(void) {
  int local[4];
  MPI_Irecv(local, 4, MPI_INT, peer, NEVER, WORLD, &request);  // [frame]
  MPI_Barrier(MPI_COMM_SELF);
  cancel_if(!wrong);
}

static NOINLINE void send_from(int *cells) {
  MPI_Isend(cells, 1, MPI_INT, peer, 1, WORLD, &request);  // [deep frame]
  MPI_Barrier(MPI_COMM_SELF);
}

static NOINLINE void wait_deeper(void) {
  volatile char room[PAGE];
  room[0] = 0;
  MPI_Wait(&request, IGNORE);  // [waits deeper]
  room[1] = 0;
}

static NOINLINE void own_local(void) {
  int local = rank;
  send_from(&local);  // [owner]
  if (!wrong) wait_deeper();
}

static void frames(void) {
  int flag, got;
  post_local();
  MPI_Test(&request, &flag, IGNORE);  // [after frame]
  cancel_if(wrong);
  own_local();
  if (wrong) wait_deeper();
  MPI_Recv(&got, 1, MPI_INT, peer, 1, WORLD, IGNORE);
}

static void changed(void) {
  static int small, got, sum, large[LARGE], large_got[LARGE];
  MPI_Isend(&small, 1, MPI_INT, peer, 2, WORLD, &request);  // [small]
  small += wrong;
  MPI_Wait(&request, IGNORE);
  MPI_Recv(&got, 1, MPI_INT, peer, 2, WORLD, IGNORE);

  int *cell = calloc(1, sizeof(int));
  MPI_Isend(cell, 1, MPI_INT, peer, 2, WORLD, &request);  // [freed send]
  if (!wrong) MPI_Wait(&request, IGNORE);
  free(cell);  // [frees send]
  MPI_Wait(&request, IGNORE);
  MPI_Recv(&got, 1, MPI_INT, peer, 2, WORLD, IGNORE);

  MPI_Isend(large, LARGE, MPI_INT, peer, 3, WORLD, &request);  // [large]
  large[LARGE - 1] += wrong;
  MPI_Recv(large_got, LARGE, MPI_INT, peer, 3, WORLD, IGNORE);
  MPI_Wait(&request, IGNORE);

  MPI_Iallgather(&small, 1, MPI_INT, large_got, 1, MPI_INT, WORLD, &request);  // [collective]
  small += wrong;
  MPI_Wait(&request, IGNORE);

  MPI_Send_init(&small, 1, MPI_INT, peer, 4, WORLD, &request);  // [persistent send]
  for (int round = 0; round < 2; round++, small++) {
    MPI_Start(&request);
    small += wrong && round == 1;
    MPI_Recv(&got, 1, MPI_INT, peer, 4, WORLD, IGNORE);
    MPI_Wait(&request, IGNORE);
  }
  MPI_Request_free(&request);

  int halo[4] = {0}, edge[4] = {1, 2, 3, 4};
  MPI_Irecv(halo, 4, MPI_INT, peer, 5, WORLD, &request);  // [written]
  if (wrong) halo[2] = -1;
  MPI_Barrier(WORLD);
  MPI_Send(edge, 4, MPI_INT, peer, 5, WORLD);
  MPI_Wait(&request, IGNORE);

  // Here the message comes first.
  memset(halo, 0, sizeof halo);
  MPI_Irecv(halo, 4, MPI_INT, 0, 5, MPI_COMM_SELF, &request);  // [written late]
  MPI_Ssend(edge, 4, MPI_INT, 0, 5, MPI_COMM_SELF);
  if (wrong) halo[1] = -1;
  MPI_Wait(&request, IGNORE);

  memset(halo, 0, sizeof halo);
  if (rank == 0) MPI_Recv(&got, 1, MPI_INT, peer, 5, WORLD, IGNORE);
  MPI_Ibcast(rank == 0 ? edge : halo, 4, MPI_INT, 0, WORLD, &request);  // [broadcast]
  if (wrong) halo[3] = -1;
  if (rank == 1) MPI_Send(&got, 1, MPI_INT, peer, 5, WORLD);
  MPI_Wait(&request, IGNORE);
}

static void blocks(void) {
  double edge[2] = {0}, *cells = malloc(100 * sizeof *cells);
  MPI_Sendrecv(edge, 2, MPI_DOUBLE, peer, 6, cells, 100 + wrong, MPI_DOUBLE, peer, 6, WORLD, IGNORE);  // [count]
  MPI_Irecv(cells + 90, 10 + 2 * wrong, MPI_DOUBLE, peer, NEVER, WORLD, &request);                     // [inside]
  cancel();
  MPI_Datatype column;
  MPI_Type_vector(10 + wrong, 1, 10, MPI_DOUBLE, &column);
  MPI_Type_commit(&column);
  MPI_Irecv(cells + 9, 1, column, peer, NEVER, WORLD, &request);  // [column]
  cancel();
  MPI_Type_free(&column);
  free(cells);
  cells = calloc(LARGE, 1);
  MPI_Irecv(cells + 1000, LARGE / 8 - 1000 + wrong, MPI_DOUBLE, peer, NEVER, WORLD, &request);  // [mapped]
  cancel();
  free(cells);
}

static NOINLINE void expose_local(MPI_Win *window) {
  int local[4];
  MPI_Win_create(local, sizeof local, 1, MPI_INFO_NULL, WORLD, window);  // [window frame]
  if (!wrong) MPI_Win_free(window);
}

static void windows(void) {
  MPI_Win window;
  int *memory = calloc(4, sizeof(int)), *origin = calloc(4, sizeof(int));
  MPI_Win_create(memory, 16, 1, MPI_INFO_NULL, WORLD, &window);  // [window]
  MPI_Win_fence(0, window);
  MPI_Put(origin, 4, MPI_INT, peer, 0, 4, MPI_INT, window);  // [put]
  if (wrong) free(origin);                                   // [frees origin]
  MPI_Win_fence(0, window);
  if (!wrong) free(origin), MPI_Win_free(&window);
  free(memory);  // [frees window]
  if (wrong) MPI_Win_fence(0, window), MPI_Win_free(&window);

  expose_local(&window);
  if (wrong) MPI_Win_free(&window);

  memory = malloc(16);
  MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &window);
  MPI_Win_attach(window, memory, 16 + 4 * wrong);  // [attach]
  if (!wrong) MPI_Win_detach(window, memory);
  free(memory);  // [frees attached]
  MPI_Win_free(&window);
}

static void files(void) {
  MPI_File file;
  char *text = calloc(1, PAGE), name[16];
  sprintf(name, "data.%d", rank);
  MPI_File_open(MPI_COMM_SELF, name, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
  MPI_File_iwrite_at(file, 0, text, 8, MPI_CHAR, &request);  // [file]
  if (!wrong) MPI_Wait(&request, IGNORE);
  text = realloc(text, PAGE);  // [reallocates text]
  MPI_Wait(&request, IGNORE);
  MPI_File_read_at_all_begin(file, 0, text, 8, MPI_CHAR);  // [split]
  if (wrong) text = realloc(text, PAGE);
  MPI_File_read_at_all_end(file, text, IGNORE);
  free(text);
  MPI_File_close(&file);
}

static ucontext_t scheduler, poster, waiter;

static void post_and_yield(void) {
  int got, one = 1;
  MPI_Irecv(&got, 1, MPI_INT, 0, 7, MPI_COMM_SELF, &request);
  MPI_Send(&one, 1, MPI_INT, 0, 7, MPI_COMM_SELF);
  swapcontext(&poster, &waiter);
}

static void wait_for_poster(void) { MPI_Wait(&request, IGNORE); }

static void coroutine(ucontext_t *context, char *stack, size_t size, void (*body)(void)) {
  getcontext(context);
  context->uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
  context->uc_link = &scheduler;
  makecontext(context, body, 0);
}

// What looks like a fault and is none.
static void idioms(void) {
  int got, flag = 0, *cell = calloc(1, sizeof(int));
  MPI_Isend(cell, 1, MPI_INT, peer, 8, WORLD, &request);
  MPI_Request_free(&request);
  MPI_Recv(&got, 1, MPI_INT, peer, 8, WORLD, IGNORE);
  MPI_Barrier(WORLD);
  free(cell);

  MPI_Request several[3];
  cell = malloc(sizeof(int));
  MPI_Irecv(cell, 0, MPI_INT, peer, 9, WORLD, &several[0]);
  MPI_Isend(cell, 0, MPI_INT, peer, 9, WORLD, &several[1]);
  MPI_Irecv(cell, 100, MPI_INT, MPI_PROC_NULL, 9, WORLD, &several[2]);
  free(cell);
  MPI_Waitall(3, several, MPI_STATUSES_IGNORE);

  cell = malloc(sizeof(int));
  MPI_Irecv(cell, 1, MPI_INT, peer, 10, WORLD, &request);
  MPI_Send(&flag, 1, MPI_INT, peer, 10, WORLD);
  while (!flag) MPI_Request_get_status(request, &flag, IGNORE);
  free(cell);
  MPI_Wait(&request, IGNORE);

  // Sends that complete at once have the same handle.
  int pair[2] = {0};
  MPI_Isend(&pair[0], 1, MPI_INT, peer, 11, WORLD, &several[0]);
  MPI_Isend(&pair[1], 1, MPI_INT, peer, 11, WORLD, &several[1]);
  request = several[0], several[0] = several[1];
  MPI_Wait(&several[0], IGNORE);
  pair[1]++;
  MPI_Wait(&request, IGNORE);
  for (int index = 0; index < 2; index++) MPI_Recv(&got, 1, MPI_INT, peer, 11, WORLD, IGNORE);

  // One datatype over two blocks, and all the bytes that malloc says that a block has.
  char *blocks[2] = {malloc(8), malloc(8)};
  MPI_Datatype both;
  MPI_Type_create_hvector(2, 8, blocks[1] - blocks[0], MPI_CHAR, &both);
  MPI_Type_commit(&both);
  MPI_Irecv(blocks[0], 1, both, peer, NEVER, WORLD, &request);
  cancel();
  MPI_Type_free(&both);
  MPI_Irecv(blocks[0], malloc_usable_size(blocks[0]), MPI_CHAR, peer, NEVER, WORLD, &request);
  cancel();

  // The one that waits runs above the one whose variable is received into.
  char stacks[2][1 << 18];
  coroutine(&poster, stacks[0], sizeof stacks[0], post_and_yield);
  coroutine(&waiter, stacks[1], sizeof stacks[1], wait_for_poster);
  swapcontext(&scheduler, &poster);
}

static int *last;

static void end(void) {
  free(last);
  cancel();
  MPI_Finalize();
}

int main(int argc, char **argv) {
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(WORLD, &rank);
  peer = 1 - rank;
  wrong = strcmp(argv[1], "wrong") == 0;
  released();
  frames();
  changed();
  blocks();
  windows();
  files();
  idioms();
  late();
  last = malloc(sizeof *last);
  MPI_Irecv(last, 1, MPI_INT, peer, NEVER, WORLD, &request);
  atexit(end);
  return 0;
}
