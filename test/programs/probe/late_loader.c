// Has no MPI of its own. It loads a program as a private library, as a Java or Python run-time loads its
// MPI binding, and calls that library's main.
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char** argv) {
  void* library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  if (library == NULL) return fprintf(stderr, "%s\n", dlerror()), 1;
  return ((int (*)(int, char**))dlsym(library, "main"))(argc, argv);
}
