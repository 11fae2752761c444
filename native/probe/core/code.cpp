#include "probe/core/code.h"

#include <link.h>
#include <unistd.h>

#include <climits>
#include <cstdio>

#include "mpi_exports.h"
#include "probe/loaded_module.h"

namespace rankscope::probe {
namespace {

constexpr size_t kMaxBuildIdBytes = 64;

void FindBuildId(const dl_phdr_info& info, const ElfW(Phdr) & segment, Module& module) {
  const size_t alignment = Max<size_t>(4, segment.p_align);
  const auto align = [alignment](size_t size) { return (size + alignment - 1) & ~(alignment - 1); };
  const auto* notes = reinterpret_cast<const uint8_t*>(info.dlpi_addr + segment.p_vaddr);
  for (size_t offset = 0; offset + sizeof(ElfW(Nhdr)) <= segment.p_memsz;) {
    const auto* note = reinterpret_cast<const ElfW(Nhdr)*>(notes + offset);
    const size_t description = align(offset + sizeof *note + note->n_namesz);
    if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU") {
      module.build_id = notes + description;
      module.build_id_size = Min<size_t>(note->n_descsz, kMaxBuildIdBytes);
    }
    offset = align(description + note->n_descsz);
  }
}

}  // namespace

bool IsInLibc(uintptr_t address) {
  const char* path = ModuleAt(address).path;
  return path != nullptr &&
         (strstr(path, "/libc.so") != nullptr || strstr(path, "/libpthread.so") != nullptr);
}

bool IsInMpi(uintptr_t address) {
  bool found = false;
  ForModuleAt(address, [&](const dl_phdr_info& info) {
    if (info.dlpi_name[0] == '\0') return;
    const LoadedModule module(info);
    const auto exports = [&module](const char* name) { return module.Find(name) != nullptr; };
    found = IsMpiLibrary(exports) || IsMpiBinding(exports);
  });
  return found;
}

bool IsInProbe(uintptr_t address) {
  const char* path = ModuleAt(address).path;
  return path != nullptr && strncmp(basename(path), "librankscope", strlen("librankscope")) == 0;
}

const char* ExecutablePath() {
  static char path[PATH_MAX];
  if (path[0] == '\0' && readlink("/proc/self/exe", path, sizeof path - 1) < 0) return "";
  return path;
}

Module ModuleAt(uintptr_t address) {
  Module module{};
  ForModuleAt(address, [&module](const dl_phdr_info& info) {
    module.path = info.dlpi_name[0] == '\0' ? ExecutablePath() : info.dlpi_name;
    module.bias = info.dlpi_addr;
    for (int index = 0; index < info.dlpi_phnum; ++index) {
      if (info.dlpi_phdr[index].p_type == PT_NOTE) FindBuildId(info, info.dlpi_phdr[index], module);
    }
  });
  return module;
}

void AddModule(MetadataRecord& metadata, const Module& module) {
  char build_id[2 * kMaxBuildIdBytes + 1] = {};
  for (size_t index = 0; index < module.build_id_size; ++index) {
    (void)snprintf(build_id + 2 * index, 3, "%02x", module.build_id[index]);
  }
  // A library found through a relative search path has a relative name.
  char absolute[PATH_MAX];
  const bool relative = module.path != nullptr && module.path[0] != '/';
  const char* path = relative && realpath(module.path, absolute) != nullptr ? absolute : module.path;
  metadata.Text("module", path == nullptr ? "" : path).Text("buildId", build_id);
}

void AddCodeAddress(MetadataRecord& metadata, const char* key, uintptr_t address) {
  const Module module = ModuleAt(address);
  AddModule(metadata.BeginObject(key), module);
  metadata.Number("offset", static_cast<int64_t>(address - module.bias)).EndObject();
}

}  // namespace rankscope::probe
