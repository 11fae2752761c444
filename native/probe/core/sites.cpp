#include "probe/core/sites.h"

#include <dlfcn.h>

#include <cerrno>
#include <utility>

#include "probe/core/code.h"
#include "probe/core/crash.h"
#include "probe/core/frame_records.h"
#include "probe/core/site_counts.h"
#include "probe/loaded_module.h"

namespace rankscope::probe {
namespace {

// Half the sites are left for the calls whose paths no longer fit.
constexpr uint32_t kMaxPaths = format::kMaxSites / 2;
constexpr uint32_t kMaxPathsAndLines = format::kMaxSites / 4 * 3;
constexpr const char* kTooManyPaths = "paths";
// So that a recursion does not take them all.
constexpr uint32_t kMaxPathsOfOneCall = 4096;
constexpr uint8_t kMaxCachedPathsOfSite = 16;

// Besides MPI's own.
constexpr const char* kBindings[] = {"libboost_mpi.", "libOpenCL"};

RANKSCOPE_RESET_AT_FORK Mutex mutex;
// Their keys are made of frame ids, which outlast the unloading of a library.
RANKSCOPE_RESET_AT_FORK Map<uint32_t> ids;
RANKSCOPE_RESET_AT_FORK Map<uint32_t> path_counts;  // By function and innermost frame.
RANKSCOPE_RESET_AT_FORK bool opencl_sites[format::kMaxSites];

bool IsInBinding(uintptr_t address) {
  const char* path = ModuleAt(address).path;
  if (path == nullptr) return false;
  const char* slash = strrchr(path, '/');
  const char* name = slash == nullptr ? path : slash + 1;
  for (const char* binding : kBindings) {
    if (strncmp(name, binding, strlen(binding)) == 0) return true;
  }
  return IsInMpi(address);
}

// A profiling library defines the function itself, and passes the program's call on.
bool IsInProfilingTool(uintptr_t address, const Function& function) {
  bool defines = false;
  ForModuleAt(address, [&](const dl_phdr_info& info) {
    defines = info.dlpi_name[0] != '\0' && LoadedModule(info).Find(function.name) != nullptr;
  });
  return defines;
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

// The key of what belongs to one function and return address. The code at an address changes with an unload.
uint64_t KeyOf(const Function& function, uintptr_t address) {
  return Hash(reinterpret_cast<uintptr_t>(&function) + (LoadAcquire(unloads) << 48), address);
}

// Null without memory. The result lasts until the next call.
ReturnAddressInfo* InfoOf(Thread& thread, const Function& function, uintptr_t address) {
  const uint64_t key = KeyOf(function, address);
  if (ReturnAddressInfo* known = thread.return_addresses.Find(key)) return known;
  const bool passes_on = IsInBinding(address) || IsInProfilingTool(address, function);
  const bool is_own_call = passes_on && IsBindingsOwnCall(function, address);
  ReturnAddressInfo* info = thread.return_addresses.Insert(key);
  if (info != nullptr) *info = {passes_on, is_own_call, nullptr};
  return info;
}

// Claims room for a path, unless another thread has declared it.
bool HasRoomForPath(uint64_t key, uint64_t call_key) {
  const Lock lock(mutex);
  if (ids.Find(key) != nullptr) return true;
  uint32_t* paths = path_counts.Insert(call_key);
  return paths != nullptr && ids.size() < kMaxPaths && HasRoomForMetadata("call paths") &&
         ++*paths <= kMaxPathsOfOneCall;
}

// Likewise for a site that takes the further paths through one line of a script.
bool HasRoomForLine(uint64_t key) {
  const Lock lock(mutex);
  return ids.Find(key) != nullptr || (ids.size() < kMaxPathsAndLines && HasRoomForMetadata("Python lines"));
}

// Why a path lacks its outer frames; null if it is whole.
const char* CutOf(StackWalk::End end) {
  return end == StackWalk::kWhole ? nullptr : end == StackWalk::kTooDeep ? "depth" : "unwinding";
}

// `path` is the id of the innermost frame. It is 0 for the site that takes a call's further paths.
uint32_t DeclareSite(uint64_t key, const Function& function, uintptr_t address, uint64_t path,
                     const char* cut) {
  // Built before the lock is taken: naming a module takes the dynamic loader's lock, which a thread in a
  // library's constructor holds while it calls in here.
  MetadataRecord metadata("site");
  AddCodeAddress(metadata.Text("call", function.name).BeginList("frames"), nullptr, address);
  metadata.EndList();
  if (path != 0) metadata.Number("path", static_cast<int64_t>(path));
  if (cut != nullptr) metadata.Text("cut", cut);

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
  site->is_local = function.is_opencl || function.trait == Function::kUsedByBindings ||
                   function.trait == Function::kDatatypeCall;
  opencl_sites[id] = function.is_opencl;
  site->last_counter = thread.CounterFor(id, format::kNoPeer);
  site->function = *sites;
  site->next_of_function = std::exchange(site->function->all, site);
  if (site->function->size++ == 0) site->function->id = id;
  return site;
}

// The thread has the site already if a library has been replaced since.
Site* OpenSite(Thread& thread, const Function& function, uint32_t id, uintptr_t return_address) {
  if (id == 0) return nullptr;
  Site** known = thread.sites_by_id.Find(id);
  Site* site = known != nullptr ? *known : CreateSite(thread, function, id);
  if (site == nullptr) return nullptr;
  site->return_address = return_address;
  site->cached_paths = 0;
  return site;
}

// `innermost` is the first frame that is the program's, and `info` is about its address.
Site* SiteOfPath(Thread& thread, const Function& function, const StackWalk& walk, int innermost,
                 ReturnAddressInfo& info) {
  const uintptr_t address = walk.frames[innermost].address;
  uint64_t addresses = KeyOf(function, address);
  for (int index = innermost; index < walk.depth; ++index)
    addresses = Mix(addresses + walk.frames[index].address);
  if (Site** known = thread.sites.Find(addresses)) return *known;
  if (info.further_paths != nullptr) return info.further_paths;

  // Open MPI sets its own handlers in MPI_Init, but only where it finds none.
  if (function.trait != Function::kInitializes) WatchForSignals();
  const uint64_t path = IdOfPath(walk, innermost);
  const uint64_t path_key = Hash(reinterpret_cast<uintptr_t>(&function), path);
  const uint64_t call_key = Hash(IdOfFrame(address), reinterpret_cast<uintptr_t>(&function));
  if (!HasRoomForPath(path_key, call_key)) {
    const uint32_t id = DeclareSite(call_key, function, address, 0, kTooManyPaths);
    return info.further_paths = OpenSite(thread, function, id, address);
  }
  DeclarePath(walk, innermost);
  Site* site =
      OpenSite(thread, function, DeclareSite(path_key, function, address, path, CutOf(walk.end)), address);
  if (Site** entry = site == nullptr ? nullptr : thread.sites.Insert(addresses)) *entry = site;
  return site;
}

// Likewise with the thread's Python frames. A call is then what a line of the script makes.
Site* SiteOfScript(Thread& thread, const Function& function, const StackWalk& walk, int innermost) {
  const uintptr_t address = walk.frames[innermost].address;
  const auto function_key = reinterpret_cast<uintptr_t>(&function);
  PythonPaths& python = thread.python_paths;
  const auto open = [&](uint64_t key, PythonPaths::Part part, uint64_t path, const char* cut) {
    python.Declare(part);
    return OpenSite(thread, function, DeclareSite(key, function, address, path, cut), address);
  };
  if (function.trait != Function::kInitializes) WatchForSignals();
  python.Merge(walk, innermost);
  const uint64_t path = python.Id(PythonPaths::kWhole);
  const uint64_t line = python.Id(PythonPaths::kToInnermostLine);
  const uint64_t path_key = Hash(function_key, path);
  const uint64_t line_key = Hash(line, function_key);
  if (HasRoomForPath(path_key, line_key))
    return open(path_key, PythonPaths::kWhole, path, CutOf(python.is_cut() ? StackWalk::kTooDeep : walk.end));
  if (HasRoomForLine(line_key)) return open(line_key, PythonPaths::kToInnermostLine, line, kTooManyPaths);
  const uint64_t call_key = Hash(IdOfFrame(address), function_key);
  return OpenSite(thread, function, DeclareSite(call_key, function, address, 0, kTooManyPaths), address);
}

Site* SiteOfWalk(Thread& thread, const Function& function, const StackWalk& walk, bool has_python) {
  bool is_own_call = false;
  for (int index = 0;; ++index) {
    ReturnAddressInfo* info = InfoOf(thread, function, walk.frames[index].address);
    if (info == nullptr) return nullptr;
    if (!info->passes_call_on || index + 1 == walk.depth) {
      if (is_own_call) return nullptr;
      return has_python ? SiteOfScript(thread, function, walk, index)
                        : SiteOfPath(thread, function, walk, index, *info);
    }
    is_own_call = info->is_own_call;
  }
}

}  // namespace

uint32_t DeclarePlace(const Function& function, const StackWalk& walk, PythonPaths& python) {
  int innermost = 0;
  while (innermost + 1 < walk.depth && IsInProbe(walk.frames[innermost].address)) ++innermost;
  const uintptr_t address = walk.frames[innermost].address;
  const bool has_python = python.Read();
  if (has_python) python.Merge(walk, innermost);
  const uint64_t path = has_python ? python.Id(PythonPaths::kWhole) : IdOfPath(walk, innermost);
  const uint64_t key = Hash(reinterpret_cast<uintptr_t>(&function), path);
  if (!HasRoomForPath(key, reinterpret_cast<uintptr_t>(&function))) return 0;
  if (has_python) {
    python.Declare(PythonPaths::kWhole);
  } else {
    DeclarePath(walk, innermost);
  }
  return DeclareSite(key, function, address, path, CutOf(walk.end));
}

uint32_t DeclarePlace(const Function& function, uintptr_t return_address) {
  const uint64_t key = Hash(IdOfFrame(return_address), reinterpret_cast<uintptr_t>(&function));
  return DeclareSite(key, function, return_address, 0, nullptr);
}

bool IsOpenClSite(uint32_t id) { return opencl_sites[id]; }

Site* FindSiteByUnwinding(Thread& thread, const Function& function, Caller caller, const CallPath* native) {
  if (!function.is_opencl) {
    if (process.inherits_mpi) return nullptr;
    process.uses_mpi = true;
  }
  const int saved_errno = errno;
  const StackWalk* walk = thread.paths.Walk(caller, thread.pages);
  const bool has_python = thread.python_paths.Read();
  Site* site = walk == nullptr ? nullptr : SiteOfWalk(thread, function, *walk, has_python);
  if (native != nullptr || (has_python && site != nullptr)) {
    if (native == nullptr) native = thread.paths.Cache(nullptr, true);
    if (native != nullptr && has_python && site != nullptr) thread.python_paths.Cache(native, site);
  } else if (site == nullptr) {
    if (IsRecording()) thread.paths.Cache(nullptr);
  } else if (site->cached_paths < kMaxCachedPathsOfSite && thread.paths.Cache(site) != nullptr) {
    ++site->cached_paths;
  }
  errno = saved_errno;
  return site;
}

}  // namespace rankscope::probe
