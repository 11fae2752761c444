// Reaches one call through chains of callers chosen at random, whose frames are of every kind that a compiler
// makes. It keeps its own count for each chain of lines, and prints "COUNT LINE LINE...", innermost first.
#include <alloca.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum { kKinds = 6, kDepth = 3, kMaxLines = 16, kMaxPaths = 1024, kRounds = 60000 };

static struct {
  int lines[kMaxLines];
  long calls;
} paths[kMaxPaths], now;
static int known, level;
static unsigned state = 1;

// The assignment after the call keeps it from being a tail call.
#define AT(call) (now.lines[level++] = __LINE__, call, now.lines[--level] = 0)
#define FRAME __attribute__((noinline)) static void
#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static unsigned below(unsigned limit) { return ((state = state * 1103515245 + 12345) >> 16) % limit; }

static void count(void) {
  int index = 0;
  while (index < known && memcmp(paths[index].lines, now.lines, sizeof now.lines) != 0) index++;
  if (index == known) paths[known++] = now;
  paths[index].calls++;
}

FRAME leaf(int depth) { AT((count(), MPI_Barrier(MPI_COMM_SELF))); }

static void (*next(int depth))(int);

// These two have frames of one size, so the stack pointer cannot tell them apart.
FRAME plain(int depth) { AT(next(depth)(depth - 1)); }
FRAME twin(int depth) { AT(next(depth)(depth - 1)); }

// Its unused space still holds the return addresses of earlier chains.
FRAME variable(int depth) {
  USE(alloca(16 * below(12)));
  AT(next(depth)(depth - 1));
}

FRAME realigned(int depth) {
  _Alignas(64) char aligned[64];
  char more[1 + below(100)];
  USE(aligned);
  USE(more);
  AT(next(depth)(depth - 1));
}

// It leaves a random value in the register of the frame pointer, where the compiler has no use for one.
FRAME busy(int depth) {
  volatile unsigned seeds[6];
  for (int index = 0; index < 6; index++) seeds[index] = below(1000);
  const unsigned a = seeds[0], b = seeds[1], c = seeds[2], d = seeds[3], e = seeds[4], f = seeds[5];
  AT(next(depth)(depth - 1));
  __asm__ volatile("" : : "r"(a), "r"(b), "r"(c), "r"(d), "r"(e), "r"(f));
}

static inline __attribute__((always_inline)) void inlined(int depth) { AT(next(depth)(depth - 1)); }
FRAME inlining(int depth) { AT(inlined(depth)); }

static void (*next(int depth))(int) {
  static void (*const kinds[kKinds])(int) = {plain, twin, variable, realigned, busy, inlining};
  return depth == 0 || below(5) == 0 ? leaf : kinds[below(kKinds)];
}

FRAME coroutine(void) {
  for (int round = 0; round < kRounds / 10; round++) AT(next(kDepth)(kDepth - 1));
}

int main(int argc, char** argv) {
  static ucontext_t outside, inside;
  MPI_Init(&argc, &argv);
  for (int round = 0; round < kRounds; round++) AT(next(kDepth)(kDepth - 1));
  getcontext(&inside);
  inside.uc_stack = (stack_t){.ss_sp = malloc(1 << 20), .ss_size = 1 << 20};
  inside.uc_link = &outside;
  makecontext(&inside, coroutine, 0);
  swapcontext(&outside, &inside);
  for (int index = 0; index < known; index++) {
    printf("%ld", paths[index].calls);
    for (int at = kMaxLines - 1; at >= 0; at--) {
      if (paths[index].lines[at] != 0) printf(" %d", paths[index].lines[at]);
    }
    puts("");
  }
  return MPI_Finalize();
}
