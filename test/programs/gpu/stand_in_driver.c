/* The two functions of NVIDIA's driver that managed.c and the probe call, for a machine without a GPU. */
#include <stdint.h>
#include <sys/mman.h>

enum { MEMORY_TYPE = 2, IS_MANAGED = 8, DEVICE = 2 };
static struct { uintptr_t start, size; } allocations[8];
static int count;

int cuMemAllocManaged(void** address, size_t size, unsigned flags) {
  *address = mmap(0, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  allocations[count].start = (uintptr_t)*address;
  allocations[count++].size = size;
  return 0;
}

int cuPointerGetAttributes(unsigned wanted, const int* attributes, unsigned** values, uintptr_t address) {
  int managed = 0;
  for (int i = 0; i < count; i++) managed |= address - allocations[i].start < allocations[i].size;
  for (unsigned i = 0; i < wanted; i++) {
    if (attributes[i] == MEMORY_TYPE) *values[i] = managed ? DEVICE : 0;
    if (attributes[i] == IS_MANAGED) *values[i] = managed;
  }
  return 0;
}
