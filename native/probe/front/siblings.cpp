#include "probe/front/siblings.h"

#include <dlfcn.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstring>

namespace rankscope::probe {

void* OpenSibling(const char* name) {
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(OpenSibling), &own);
  const char* slash = strrchr(own.dli_fname, '/');
  const int folder_length = slash == nullptr ? 0 : static_cast<int>(slash + 1 - own.dli_fname);
  char path[PATH_MAX];
  (void)snprintf(path, sizeof path, "%.*s%s", folder_length, own.dli_fname, name);
  return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

void* FindInCore(const char* name) {
  void* core = OpenSibling("librankscope-core.so");
  return core == nullptr ? nullptr : dlsym(core, name);
}

void ReportFailure(const char* sentence, const char* detail) {
  char message[2 * PATH_MAX];
  (void)snprintf(message, sizeof message, sentence, detail);
  void* report = FindInCore("rankscope_report_failure");
  if (report != nullptr) {
    reinterpret_cast<void (*)(const char*)>(report)(message);
  } else {
    dprintf(STDERR_FILENO, "rankscope: %s\n", message);
  }
}

}  // namespace rankscope::probe
