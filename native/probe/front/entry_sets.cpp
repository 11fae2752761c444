#include "probe/front/entry_sets.h"

#include <initializer_list>

#include "format/settings.h"
#include "probe/opencl/loaders.h"

#pragma GCC visibility push(hidden)
extern "C" {
extern const char rankscope_entry_points_0[], rankscope_entry_points_1[], rankscope_entry_points_2[],
    rankscope_entry_points_3[], rankscope_entry_points_4[], rankscope_entry_points_5[],
    rankscope_entry_points_6[], rankscope_entry_points_7[];
void rankscope_first_call();
void* rankscope_targets[rankscope::probe::kSetCount * RANKSCOPE_SET_SIZE];
}
#pragma GCC visibility pop

namespace rankscope::probe {

RedirectedLibrary libraries[kSetCount];

namespace {

constexpr const char* kSets[kSetCount] = {
    rankscope_entry_points_0, rankscope_entry_points_1, rankscope_entry_points_2, rankscope_entry_points_3,
    rankscope_entry_points_4, rankscope_entry_points_5, rankscope_entry_points_6, rankscope_entry_points_7};
constexpr int kNoEntry = -1;

uintptr_t AddressOfEntry(int set, int index) {
  return reinterpret_cast<uintptr_t>(kSets[set]) + static_cast<uintptr_t>(index) * RANKSCOPE_ENTRY_BYTES;
}

// The number of the entry point at an address.
int EntryAt(uintptr_t address) {
  for (int set = 0; set < kSetCount; ++set) {
    const uintptr_t size = set < RANKSCOPE_SETS ? RANKSCOPE_SET_SIZE : opencl::kFunctionCount;
    const uintptr_t index = (address - AddressOfEntry(set, 0)) / RANKSCOPE_ENTRY_BYTES;
    if (index < size) return set * RANKSCOPE_SET_SIZE + static_cast<int>(index);
  }
  return kNoEntry;
}

// The entry point to which a module's symbol leads.
int EntryOf(const LoadedModule& module, const char* name) {
  const Symbol* symbol = module.Find(name);
  return symbol == nullptr ? kNoEntry : EntryAt(module.AddressOf(*symbol));
}

const RedirectedFunction& FunctionOf(int entry) {
  return libraries[entry / RANKSCOPE_SET_SIZE].functions[entry % RANKSCOPE_SET_SIZE];
}

// A set is free again once its library has been unloaded, as when a program only looks for it.
int FindFreeSet(const LibraryKind& kind) {
  bool taken[kSetCount] = {};
  ForEachModule([&](const LoadedModule& module) {
    if (const int entry = EntryOf(module, kind.sign); entry != kNoEntry)
      taken[entry / RANKSCOPE_SET_SIZE] = true;
  });
  for (int set = kind.first_set; set < kind.first_set + kind.set_count; ++set) {
    if (!taken[set] && !libraries[set].called) return set;
  }
  return kNoSet;
}

}  // namespace

int TakeSet(const LoadedModule& module, const LibraryKind& kind) {
  if (module.Find(kind.sign) == nullptr || EntryOf(module, kind.sign) != kNoEntry ||
      Setting("RANKSCOPE_RECORDING") == nullptr)
    return kNoSet;
  const int set = FindFreeSet(kind);
  if (set == kNoSet) return kNoSet;
  libraries[set].path = module.path();
  libraries[set].incomplete = false;
  return set;
}

void RedirectSymbol(ModuleWriter& writer, int set, int index, Symbol* plain, Symbol* profiling) {
  RedirectedLibrary& library = libraries[set];
  // The set may have been another library's.
  library.functions[index] = {};
  if (plain == nullptr) return;
  if (profiling == nullptr) profiling = plain;
  const LoadedModule& module = writer.module();
  library.functions[index] = {module.NameOf(*plain), module.AddressOf(*profiling), module.AddressOf(*plain)};
  rankscope_targets[set * RANKSCOPE_SET_SIZE + index] = reinterpret_cast<void*>(rankscope_first_call);
  for (Symbol* symbol : {plain, profiling}) {
    if (!writer.Write(symbol->st_value, AddressOfEntry(set, index) - module.bias()))
      library.incomplete = true;
  }
}

// An import that is bound to anything else, or not yet at all, stays as it is.
void RedirectImports(const LoadedModule& library, int set) {
  ForEachModule([&](const LoadedModule& module) {
    ModuleWriter writer(module);
    module.ForEachImport([&](const char* name, uintptr_t& address) {
      const int entry = library.SegmentAt(address) == nullptr ? kNoEntry : EntryOf(library, name);
      if (entry == kNoEntry || (address != FunctionOf(entry).real && address != FunctionOf(entry).alias))
        return;
      if (!writer.Write(address, AddressOfEntry(set, entry % RANKSCOPE_SET_SIZE)))
        libraries[set].incomplete = true;
    });
  });
}

bool IsEntryPoint(uintptr_t address) { return EntryAt(address) != kNoEntry; }

void* RealFunction(void* address) {
  const int entry = EntryAt(reinterpret_cast<uintptr_t>(address));
  return entry == kNoEntry ? address : reinterpret_cast<void*>(FunctionOf(entry).real);
}

}  // namespace rankscope::probe
