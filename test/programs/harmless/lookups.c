/* lookups LIBRARY NAME...: says which names exist, before and after LIBRARY is loaded privately. */
#include <dlfcn.h>
#include <stdio.h>

static void list(const char* scope, void* handle, int count, char** names) {
  printf("%s:", scope);
  for (int i = 0; i < count; i++) {
    if (dlsym(handle, names[i])) printf(" %s", names[i]);
  }
  printf("\n");
}

int main(int argc, char** argv) {
  list("before", RTLD_DEFAULT, argc - 2, argv + 2);
  /* More often than the probe has sets of entry points. */
  for (int i = 0; i < 5; i++) dlclose(dlopen(argv[1], RTLD_LAZY));
  void* library = dlopen(argv[1], RTLD_LAZY | RTLD_LOCAL);
  list("private", library, argc - 2, argv + 2);
  list("after", RTLD_DEFAULT, argc - 2, argv + 2);
  return ((int (*)(int, char**))dlsym(library, "main"))(1, argv);
}
