#include "probe/opencl/objects.h"

#include <utility>

#include "probe/core/thread.h"
#include "probe/opencl/faults.h"

namespace rankscope::probe::opencl {
namespace {

constexpr const char* kKindNames[] = {"platform", "device",  "context", "queue",  "buffer", "image",
                                      "pipe",     "sampler", "program", "kernel", "event",  "svm"};

// C++ wrappers retain and release at every copy. Past this many changes, an object's count is sampled.
constexpr uint32_t kExactChanges = 256;
constexpr uint64_t kSampleMilliseconds = 500;

// A site that has released this many events, and holds few, is a loop that makes one for each command.
// Listing them would take longer than the commands.
constexpr uint64_t kListedReleases = 2048;
constexpr uint64_t kFewEvents = 64;

// Counts the objects of one kind and site that are not listed: the events of such a loop, and all that are
// created after the space for metadata records has run out.
struct Tally {
  Kind kind;
  uint32_t site;
  uint64_t created;
  uint64_t alive;
  uint64_t next_report;
  Tally* next;
  uint64_t listed_alive;
  uint64_t listed_releases;
};

struct Object {
  uint64_t id;
  uint64_t handle;
  Object* parent;
  Object** devices;  // Ends with a null.
  Tally* tally;      // Set if the object is not listed.
  Tally* listed_in;  // Set for an event that is.
  Object* next_sampled;
  uint64_t reported_at;
  uint32_t references;  // The program's.
  uint32_t reported_references;
  uint32_t holders;  // Live objects from which the program can get this one back.
  uint32_t changes;
  uint32_t last_site;
  uint32_t queues;
  int32_t mappings;
  Kind kind;
  bool permanent;
  bool building;
  bool sampled;
  bool destroyed;  // Kept in the map until its handle is reused, to detect use after release.
  bool outlives_release;
};

RANKSCOPE_RESET_AT_FORK Mutex mutex;
RANKSCOPE_RESET_AT_FORK Map<Object*> by_handle;
RANKSCOPE_RESET_AT_FORK Map<Tally*> tally_index;
RANKSCOPE_RESET_AT_FORK Tally* tallies;
RANKSCOPE_RESET_AT_FORK Object* sampled_objects;
uint64_t last_id;
bool exiting;
bool unseen_creators;
uint64_t destroyed_arguments;
RANKSCOPE_RESET_AT_FORK Map<const void*> memory_by_id;

const char* NameOf(Kind kind) { return kKindNames[static_cast<int>(kind)]; }

Object* FindEvenDestroyed(const void* handle) {
  Object** entry = handle == nullptr ? nullptr : by_handle.Find(reinterpret_cast<uintptr_t>(handle));
  return entry == nullptr ? nullptr : *entry;
}

Object* Find(const void* handle) {
  Object* object = FindEvenDestroyed(handle);
  return object == nullptr || object->destroyed ? nullptr : object;
}

bool IsMemory(Kind kind) { return kind == Kind::kBuffer || kind == Kind::kImage || kind == Kind::kPipe; }

Object* StorageOf(Object* memory) {
  while (memory->parent != nullptr && IsMemory(memory->parent->kind)) memory = memory->parent;
  return memory;
}

void CheckNotDestroyed(const void* handle, bool release, uint32_t site) {
  const Object* object = FindEvenDestroyed(handle);
  if (object == nullptr || !object->destroyed || object->outlives_release || unseen_creators) return;
  NoteStaleUse(object->id, object->kind, release, site);
}

Object* FindCounted(Kind kind, const void* handle) {
  Object* object = Find(handle);
  if (object == nullptr || object->permanent) return nullptr;
  return (IsMemory(object->kind) ? Kind::kBuffer : object->kind) == kind ? object : nullptr;
}

bool HasRoomFor(Kind kind) {
  return kind == Kind::kEvent ? HasRoomForMinorMetadata("OpenCL events")
                              : HasRoomForMetadata("OpenCL objects");
}

MetadataRecord& AddId(MetadataRecord& metadata, const char* key, const Object& object) {
  return metadata.Number(key, static_cast<int64_t>(object.id));
}

void Report(Tally& tally) {
  MetadataRecord metadata("opencl.unlisted");
  metadata.Text("kind", NameOf(tally.kind)).Number("site", tally.site);
  metadata.Number("created", static_cast<int64_t>(tally.created))
      .Number("alive", static_cast<int64_t>(tally.alive));
  if (!exiting) metadata.Flag("sampled", true);
  metadata.Write();
  // At growing intervals, since space or time is short.
  tally.next_report = tally.created + tally.created / 8 + 1;
}

Tally* TallyOf(const Creation& creation) {
  Tally** entry = tally_index.Insert(uint64_t{creation.site} << 8 | static_cast<uint8_t>(creation.kind));
  if (entry == nullptr) return nullptr;
  if (*entry == nullptr) {
    if ((*entry = Allocate<Tally>()) == nullptr) return nullptr;
    **entry = {creation.kind, creation.site, 0, 0, 0, tallies, 0, 0};
    tallies = *entry;
  }
  return *entry;
}

bool IsEventLoop(const Tally& tally) {
  return tally.listed_releases >= kListedReleases && tally.listed_alive + tally.alive < kFewEvents &&
         !process.full_capture;
}

Tally* CountUnlisted(Tally& tally) {
  ++tally.created;
  ++tally.alive;
  if (tally.created >= tally.next_report || exiting) Report(tally);
  return &tally;
}

void ReportReferences(Object& object) {
  MetadataRecord metadata("opencl.references");
  AddId(metadata, "id", object).Number("count", object.references).Number("site", object.last_site);
  if (object.sampled && !exiting) metadata.Flag("sampled", true);
  metadata.Write();
  object.reported_references = object.references;
  object.reported_at = Ticks();
}

void NoteCountChanged(Object& object, uint32_t site) {
  object.last_site = site;
  if (object.tally != nullptr) return;
  if (object.sampled && !exiting) {
    const bool due = Ticks() - object.reported_at > kSampleMilliseconds * process.ticks_per_millisecond;
    if (!due || object.references == object.reported_references || !HasRoomFor(object.kind)) return;
  } else if (!exiting && (++object.changes > kExactChanges || !HasRoomFor(object.kind))) {
    object.sampled = true;
    object.next_sampled = sampled_objects;
    sampled_objects = &object;
  }
  ReportReferences(object);
}

Object* Hold(Object* object) {
  if (object != nullptr) ++object->holders;
  return object;
}

bool IsUnreachable(const Object& object) { return object.references == 0 && object.holders == 0; }

// NOLINTNEXTLINE(misc-no-recursion): as deep as the chain from an image to its platform.
void Destroy(Object* object, uint32_t site) {
  if (Tally* tally = object->listed_in) {
    --tally->listed_alive;
    ++tally->listed_releases;
  }
  if (object->tally == nullptr) {
    MetadataRecord metadata("opencl.destroyed");
    AddId(metadata, "id", *object).Number("site", site).Number("time", Microseconds()).Write();
  } else {
    --object->tally->alive;
    if (exiting) Report(*object->tally);
  }
  if (IsMemory(object->kind)) memory_by_id.Erase(object->id);
  if (IsMemory(object->kind) || object->kind == Kind::kSampler)
    StoreRelease(destroyed_arguments, destroyed_arguments + 1);
  for (Object** device = object->devices; device != nullptr && *device != nullptr; ++device) {
    --(*device)->holders;
    if (IsUnreachable(**device)) Destroy(*device, site);
  }
  if (Object* parent = object->parent) {
    --parent->holders;
    if (IsUnreachable(*parent)) Destroy(parent, site);
  }
  free(static_cast<void*>(object->devices));
  object->destroyed = true;
}

void HoldDevices(Object& context, const Creation& creation) {
  context.devices = Allocate<Object*>(creation.device_count + 1);
  size_t held = 0;
  for (size_t index = 0; context.devices != nullptr && index < creation.device_count; ++index) {
    if (Object* device = Hold(Find(creation.devices[index]))) context.devices[held++] = device;
  }
}

__attribute__((destructor)) void ReportFinalCounts() {
  // A signal handler that calls exit() may have interrupted this very thread while it held the lock.
  if (!IsRecording() || (this_thread != nullptr && this_thread->active_stack != 0)) return;
  const Lock lock(mutex);
  exiting = true;
  for (Tally* tally = tallies; tally != nullptr; tally = tally->next) {
    if (tally->created > 0) Report(*tally);
  }
  for (Object* object = sampled_objects; object != nullptr; object = object->next_sampled) {
    if (!object->destroyed) ReportReferences(*object);
  }
}

}  // namespace

int64_t Microseconds() {
  const format::ProcessHeader& header = process.state->header;
  const uint64_t ticks = Max(Ticks(), header.start_ticks) - header.start_ticks;
  return static_cast<int64_t>(static_cast<double>(ticks) * header.seconds_per_tick * 1e6);
}

void NoteCreated(const Creation& creation, MetadataRecord& metadata) {
  const Lock lock(mutex);
  if (Object* previous = Find(creation.handle)) {
    if (previous->permanent) return;  // Another thread has just recorded it.
    // The driver has reused the handle, so the old object was destroyed in a way that the layer does not see.
    previous->references = 0;
    if (IsUnreachable(*previous)) Destroy(previous, creation.site);
  }
  const auto handle = reinterpret_cast<uintptr_t>(creation.handle);
  Object** entry = by_handle.Insert(handle);
  if (entry == nullptr) return;
  // A sampled entry is still on the sampled list, and one with children is still their parent: reuse neither.
  const bool reusable = *entry != nullptr && (*entry)->destroyed && !(*entry)->sampled;
  if (!reusable && (*entry = Allocate<Object>()) == nullptr) return;
  Object& object = ** entry = {};
  object.id = ++last_id;
  object.handle = handle;
  object.kind = creation.kind;
  object.permanent = creation.permanent;
  object.references = object.reported_references = 1;
  object.parent = Hold(Find(creation.parent));
  if (creation.device_count > 0) HoldDevices(object, creation);
  if (creation.kind == Kind::kQueue && object.parent != nullptr) ++object.parent->queues;
  if (const void** by_id = IsMemory(creation.kind) ? memory_by_id.Insert(object.id) : nullptr)
    *by_id = creation.handle;

  Tally* events = creation.kind == Kind::kEvent ? TallyOf(creation) : nullptr;
  if ((events != nullptr && IsEventLoop(*events)) || (!creation.permanent && !HasRoomFor(creation.kind))) {
    if (Tally* tally = events != nullptr ? events : TallyOf(creation)) object.tally = CountUnlisted(*tally);
    return;
  }
  object.listed_in = events;
  if (events != nullptr) ++events->listed_alive;
  AddId(metadata, "id", object).Text("kind", NameOf(creation.kind)).Hex("handle", handle);
  if (object.parent != nullptr) AddId(metadata, "parent", *object.parent);
  metadata.Number("site", creation.site).Number("time", Microseconds()).Write();
}

void NoteRetained(Kind kind, const void* handle, uint32_t site) {
  const Lock lock(mutex);
  Object* object = FindCounted(kind, handle);
  if (object == nullptr) return;
  ++object->references;
  NoteCountChanged(*object, site);
}

void NoteReleased(Kind kind, const void* handle, uint32_t site) {
  const Lock lock(mutex);
  Object* object = FindCounted(kind, handle);
  if (object == nullptr) return CheckNotDestroyed(handle, true, site);
  if (object->references == 0) return NoteStaleUse(object->id, object->kind, true, site);
  --object->references;
  if (IsUnreachable(*object)) {
    Destroy(object, site);
  } else {
    NoteCountChanged(*object, site);
  }
}

bool SetBuilding(const void* program, bool building) {
  const Lock lock(mutex);
  Object* object = FindCounted(Kind::kProgram, program);
  return object != nullptr && std::exchange(object->building, building);
}

void CheckNotDestroyed(const void* const* handles, size_t count, uint32_t site) {
  const Lock lock(mutex);
  for (size_t index = 0; index < count; ++index) CheckNotDestroyed(handles[index], false, site);
}

void NoteStaleUse(uint64_t id, Kind kind, bool release, uint32_t site) {
  if (!IsFirstFault(site, release ? kStaleRelease : kStaleUse)) return;
  MetadataRecord metadata("opencl.stale");
  metadata.Number("id", static_cast<int64_t>(id)).Text("kind", NameOf(kind));
  metadata.Flag("release", release).Number("site", site).Write();
}

void NoteCallbackOn(const void* event) {
  const Lock lock(mutex);
  for (Object* object = Find(event); object != nullptr; object = object->parent)
    object->outlives_release = true;
}

void NoteUnseenCreators() {
  const Lock lock(mutex);
  unseen_creators = true;
}

void NoteMapped(const void* memory, int change) {
  const Lock lock(mutex);
  if (Object* object = Find(memory)) StorageOf(object)->mappings += change;
}

uint64_t DestroyedArguments() { return LoadAcquire(destroyed_arguments); }

ObjectInfo Inspect(const void* handle) {
  const Lock lock(mutex);
  Object* object = Find(handle);
  if (object == nullptr) return {};
  const Object* storage = StorageOf(object);
  const Object* context = storage->parent;
  return {object->id,   storage->id,           context == nullptr ? 0 : context->id,
          object->kind, storage->mappings > 0, context != nullptr && context->queues == 1};
}

const void* MemoryWithId(uint64_t id) {
  const Lock lock(mutex);
  const void** handle = memory_by_id.Find(id);
  return handle == nullptr ? nullptr : *handle;
}

}  // namespace rankscope::probe::opencl
