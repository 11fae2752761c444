#include "probe/core/sites.h"

#include <dlfcn.h>
#include <unwind.h>

#include <cerrno>
#include <utility>

#include "probe/core/code.h"
#include "probe/core/crash.h"
#include "probe/core/site_counts.h"
#include "probe/loaded_module.h"

namespace rankscope::probe {
namespace {

constexpr int kMaxFrames = 16;
constexpr int kFramesInStackKey = 6;
// A larger frame may be a variable one, and stepping over it by a stale size could leave the stack.
constexpr uintptr_t kMaxFixedFrameBytes = 2048;

constexpr const char* kBindings[] = {"libmpi_mpifh", "libmpi_usempi", "libmpifort.",  "libmpichfort.",
                                     "libmpi_cxx.",  "libmpicxx.",    "libmpichcxx.", "libboost_mpi.",
                                     "libmpi.",      "libmpich.",     "libOpenCL"};

struct Stack {
  uintptr_t innermost;  // The frames below this stack pointer are the probe's own.
  int depth;
  Caller frames[kMaxFrames];
};

_Unwind_Reason_Code CollectFrame(_Unwind_Context* context, void* data) {
  auto& stack = *static_cast<Stack*>(data);
  const Caller frame{_Unwind_GetIP(context), _Unwind_GetCFA(context)};
  if (frame.stack > stack.innermost && frame.address != 0) stack.frames[stack.depth++] = frame;
  return stack.depth == kMaxFrames ? _URC_END_OF_STACK : _URC_NO_REASON;
}

bool IsInBinding(uintptr_t address) {
  const char* path = ModuleAt(address).path;
  if (path == nullptr) return false;
  const char* slash = strrchr(path, '/');
  const char* name = slash == nullptr ? path : slash + 1;
  for (const char* binding : kBindings) {
    if (strncmp(name, binding, strlen(binding)) == 0) return true;
  }
  return false;
}

// A profiling library defines the function itself, and passes the program's call on.
bool IsInProfilingTool(uintptr_t address, const Function& function) {
  bool defines = false;
  ForEachModule([&](const LoadedModule& module) {
    if (module.path()[0] != '\0' && module.SegmentAt(address) != nullptr)
      defines = module.Find(function.name) != nullptr;
  });
  return defines;
}

bool PassesCallOn(uintptr_t address, const Function& function) {
  return IsInBinding(address) || IsInProfilingTool(address, function);
}

// `mpi_gatherv_` asking for MPI_Comm_size is the binding's own call; `mpi_comm_size_` doing so is the user's.
// Likewise the datatype that `mpi_send_f08ts_` makes for an array section.
bool IsBindingsOwnCall(const Function& function, uintptr_t binding_address) {
  if (function.trait != Function::kUsedByBindings && function.trait != Function::kDatatypeCall) return false;
  // Which of MPI's constructors serves a binding's own is up to the binding.
  const char* topic = function.trait == Function::kDatatypeCall ? "type" : function.name + strlen("MPI_");
  Dl_info info{};
  return dladdr(reinterpret_cast<void*>(binding_address), &info) != 0 && info.dli_sname != nullptr &&
         strcasestr(info.dli_sname, topic) == nullptr;
}

uint32_t DeclareSite(uint64_t key, const Function& function, const Caller* frames, int depth) {
  // Built before the lock is taken: naming a module takes the dynamic loader's lock, which a thread in a
  // library's constructor holds while it calls in here.
  MetadataRecord metadata("site");
  metadata.Text("call", function.name).BeginList("frames");
  for (int index = 0; index < depth; ++index) AddCodeAddress(metadata, nullptr, frames[index].address);
  metadata.EndList();

  static RANKSCOPE_RESET_AT_FORK Mutex mutex;
  static RANKSCOPE_RESET_AT_FORK Map<uint32_t> ids;
  const Lock lock(mutex);
  if (const uint32_t* known = ids.Find(key)) return *known;
  if (ids.size() + 1 == format::kMaxSites) StopRecording(EOVERFLOW);
  uint32_t* id = IsRecording() ? ids.Insert(key) : nullptr;
  if (id == nullptr) return 0;
  *id = ids.size();
  metadata.Number("id", *id).Write();
  return *id;
}

// Null without memory.
Site* CreateSite(Thread& thread, const Function& function, uint32_t id) {
  FunctionSites** sites = thread.functions.Insert(reinterpret_cast<uintptr_t>(&function));
  if (sites != nullptr && *sites == nullptr) *sites = Allocate<FunctionSites>();
  Site** entry = sites == nullptr || *sites == nullptr ? nullptr : thread.sites_by_id.Insert(id);
  if (entry == nullptr) return nullptr;
  Site* site = *entry = Allocate<Site>();
  if (site == nullptr) {
    thread.sites_by_id.Erase(id);
    return nullptr;
  }
  site->id = id;
  site->last_counter = thread.CounterFor(id, format::kNoPeer);
  site->function = *sites;
  site->next_of_function = std::exchange(site->function->all, site);
  if (site->function->size++ == 0) site->function->id = id;
  return site;
}

Site* SiteFor(Thread& thread, const Function& function, const Caller* frames, int depth) {
  uint64_t key = reinterpret_cast<uintptr_t>(&function);
  for (int index = 0; index < depth; ++index) key = Hash(key, frames[index].address);
  if (Site** known = thread.sites.Find(key)) return *known;

  // Open MPI sets its own handlers in MPI_Init, but only where it finds none.
  if (function.trait != Function::kInitializes) WatchForSignals();
  const uint32_t id = DeclareSite(key, function, frames, depth);
  Site** entry = id == 0 ? nullptr : thread.sites.Insert(key);
  return entry == nullptr ? nullptr : *entry = CreateSite(thread, function, id);
}

// Returns how many frames belong to bindings, and remembers the size of each.
int LearnBindingFrames(Thread& thread, const Function& function, const Stack& stack) {
  int index = 0;
  for (; index + 1 < stack.depth; ++index) {
    const Caller& frame = stack.frames[index];
    const uint64_t key = ReturnAddressKey(frame.address, function);
    const ReturnAddressInfo* known = thread.return_addresses.Find(key);
    if (known != nullptr ? known->binding_frame_size == 0 : !PassesCallOn(frame.address, function)) break;
    const uintptr_t size = stack.frames[index + 1].stack - frame.stack;
    const bool fixed = size <= kMaxFixedFrameBytes && (known == nullptr || known->binding_frame_size == size);
    if (ReturnAddressInfo* info = thread.return_addresses.Insert(key))
      info->binding_frame_size = fixed ? size : kVariableFrame;
  }
  return index;
}

}  // namespace

Site* FindSiteByUnwinding(Thread& thread, const Function& function, Caller& caller) {
  if (!function.is_opencl) {
    if (process.inherits_mpi) return nullptr;
    process.uses_mpi = true;
  }
  const bool keyed_by_stack = function.trait == Function::kKeyedByStack;
  Stack stack{caller.stack, 1, {caller}};
  if (keyed_by_stack || PassesCallOn(caller.address, function)) _Unwind_Backtrace(CollectFrame, &stack);

  const int bindings = LearnBindingFrames(thread, function, stack);
  caller = stack.frames[bindings];
  if (keyed_by_stack) {
    return SiteFor(thread, function, stack.frames + bindings, Min(kFramesInStackKey, stack.depth - bindings));
  }
  const bool ignored = bindings > 0 && IsBindingsOwnCall(function, stack.frames[bindings - 1].address);
  Site* site = ignored ? nullptr : SiteFor(thread, function, &caller, 1);
  if (ReturnAddressInfo* info = thread.return_addresses.Insert(ReturnAddressKey(caller.address, function)))
    *info = {site, 0};
  return site;
}

}  // namespace rankscope::probe
