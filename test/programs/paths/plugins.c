// plugins FIRST SECOND: loads each in turn, many times, so that one takes the other's addresses. With
// -DPLUGIN, a plugin whose call is on line PLUGIN.
#include <dlfcn.h>
#include <mpi.h>

#ifndef PLUGIN
int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  for (int round = 0; round < 90; round++) {
    void* plugin = dlopen(argv[round % 3 == 0 ? 1 : 2], RTLD_NOW);
    ((void (*)(void))dlsym(plugin, "work"))();
    dlclose(plugin);
  }
  return MPI_Finalize();
}
#else
#line PLUGIN
void work(void) { MPI_Barrier(MPI_COMM_WORLD); }
#endif
