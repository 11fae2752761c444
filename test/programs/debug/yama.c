// Preloaded into a job and into gdb, it stands in for Yama's ptrace_scope=1, which a test cannot switch on:
// a process may be traced only by the one that it has named. The names are files in the folder $YAMA.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PR_SET_PTRACER = 0x59616d61, PTRACE_ATTACH = 16 };

int prctl(int option, long second, long third, long fourth, long fifth) {
  if (option != PR_SET_PTRACER) return syscall(SYS_prctl, option, second, third, fourth, fifth);
  char file[4096];
  snprintf(file, sizeof file, "%s/%d admits %ld", getenv("YAMA"), getpid(), second);
  return fclose(fopen(file, "w"));
}

static int process_of(int thread) {
  char line[256];
  int process = 0;
  snprintf(line, sizeof line, "/proc/%d/status", thread);
  FILE* status = fopen(line, "r");
  while (status && fgets(line, sizeof line, status)) sscanf(line, "Tgid: %d", &process);
  if (status) fclose(status);
  return process;
}

long ptrace(int request, int thread, void* address, void* data) {
  if (request == PTRACE_ATTACH) {
    char file[4096];
    snprintf(file, sizeof file, "%s/%d admits %d", getenv("YAMA"), process_of(thread), getpid());
    if (access(file, F_OK) != 0) return errno = EPERM, -1;
  }
  return ((long (*)(int, ...))dlsym(RTLD_NEXT, "ptrace"))(request, thread, address, data);
}
