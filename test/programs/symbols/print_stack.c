/* Prints its caller's stack as offsets into the program, as the probe records one. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdio.h>

void print_stack(void) {
  void* frames[16];
  int count = backtrace(frames, 16);
  for (int i = 1; i < count; i++) {
    Dl_info info;
    struct link_map* map;
    if (dladdr1(frames[i], &info, (void**)&map, RTLD_DL_LINKMAP) && !map->l_name[0]) {
      printf("%lu\n", (unsigned long)frames[i] - map->l_addr);
    }
  }
}
