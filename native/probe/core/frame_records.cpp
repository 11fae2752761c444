#include "probe/core/frame_records.h"

#include "probe/core/callees.h"
#include "probe/core/code.h"
#include "probe/core/python.h"

namespace rankscope::probe {
namespace {

RANKSCOPE_RESET_AT_FORK Mutex mutex;
RANKSCOPE_RESET_AT_FORK Map<bool> declared;

// Not 0, and exact as a double.
uint64_t IdOf(uint64_t hash) { return hash >> 11 | 1; }

uint64_t HashBytes(uint64_t hash, const void* bytes, size_t size) {
  for (size_t index = 0; index < size; ++index)
    hash = (hash ^ static_cast<const uint8_t*>(bytes)[index]) * kGoldenRatio;
  return Mix(hash);
}

uint64_t IdOfModule(const Module& module) {
  const char* path = module.path == nullptr ? "" : module.path;
  return IdOf(HashBytes(HashBytes(1, path, strlen(path)), module.build_id, module.build_id_size));
}

bool IsDeclared(uint64_t id) {
  const Lock lock(mutex);
  return declared.Find(id) != nullptr;
}

// `describe` adds the record's own fields.
template <class Describe>
void Declare(const char* kind, uint64_t id, Describe describe) {
  // Held until the record is written, so that no thread uses the id before.
  const Lock lock(mutex);
  if (declared.Find(id) != nullptr || declared.Insert(id) == nullptr) return;
  MetadataRecord metadata(kind);
  describe(metadata.Number("id", static_cast<int64_t>(id)));
  metadata.Write();
}

uint64_t FromOutermost(const StackWalk& walk, int innermost, uint64_t (*visit)(uintptr_t, uint64_t)) {
  uint64_t id = 0;
  for (int index = walk.depth - 1; index >= innermost; --index) id = visit(walk.frames[index].address, id);
  return id;
}

}  // namespace

uint64_t IdOfFrame(uintptr_t address, uint64_t caller) {
  const Module module = ModuleAt(address);
  return IdOf(Hash(Hash(caller, IdOfModule(module)), address - module.bias));
}

uint64_t IdOfFrame(const python::Source& source, uint64_t caller) {
  const uint64_t file = HashBytes(Hash(caller, source.line), source.file, strlen(source.file));
  return IdOf(HashBytes(file, source.function, strlen(source.function)));
}

uint64_t DeclareFrame(uintptr_t address, uint64_t caller) {
  const uint64_t id = IdOfFrame(address, caller);
  if (IsDeclared(id)) return id;
  const Module module = ModuleAt(address);
  const uint64_t module_id = IdOfModule(module);
  Declare("module", module_id, [&](MetadataRecord& metadata) { AddModule(metadata, module); });
  // A library whose function ends in a tail call is on no stack, and the host must know where to look for it.
  if (const Module callee = ModuleAt(ImportCalledBefore(address)); callee.path != nullptr)
    Declare("module", IdOfModule(callee), [&](MetadataRecord& metadata) { AddModule(metadata, callee); });
  Declare("frame", id, [&](MetadataRecord& metadata) {
    metadata.Number("caller", static_cast<int64_t>(caller))
        .Number("module", static_cast<int64_t>(module_id))
        .Number("offset", static_cast<int64_t>(address - module.bias));
  });
  return id;
}

uint64_t DeclareFrame(const python::Source& source, uint64_t caller) {
  const uint64_t id = IdOfFrame(source, caller);
  Declare("frame.python", id, [&](MetadataRecord& metadata) {
    AddPythonSource(metadata.Number("caller", static_cast<int64_t>(caller)), source);
  });
  return id;
}

uint64_t IdOfPath(const StackWalk& walk, int innermost) { return FromOutermost(walk, innermost, IdOfFrame); }

void DeclarePath(const StackWalk& walk, int innermost) { FromOutermost(walk, innermost, DeclareFrame); }

}  // namespace rankscope::probe
