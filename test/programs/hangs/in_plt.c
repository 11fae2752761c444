// Spins inside a PLT entry, where a sample of a busy rank sometimes falls. Needs -no-pie and lazy binding.
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(void) {
  // The entry starts with a jump of six bytes, through a slot at a distance from its end.
  char* entry = (char*)getppid;
  int32_t distance;
  memcpy(&distance, entry + 2, sizeof distance);
  *(char* volatile*)(entry + 6 + distance) = entry;
  alarm(60);
  puts("spinning");
  fflush(stdout);
  return getppid();
}
