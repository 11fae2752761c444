#pragma once

#include "probe/core/metadata.h"

// Tracks the program's live objects and records their lifetimes. Nothing here calls the driver, so the lock
// is never held while a callback runs. A handle whose creation the layer did not see is ignored.

namespace rankscope::probe::opencl {

enum class Kind : uint8_t {
  kPlatform,
  kDevice,
  kContext,
  kQueue,
  kBuffer,
  kImage,
  kPipe,
  kSampler,
  kProgram,
  kKernel,
  kEvent,
  kSvm,
};

struct Creation {
  Kind kind;
  const void* handle;
  const void* parent;  // The new object keeps it alive.
  uint32_t site;
  bool permanent = false;                // A platform or a root device.
  const void* const* devices = nullptr;  // A context keeps these alive too.
  size_t device_count = 0;
};

// Since the process's record began.
int64_t Microseconds();

constexpr const char* kCreatedMetadata = "opencl.created";

// Completes and writes `metadata`, a kCreatedMetadata that may hold the object's properties.
void NoteCreated(const Creation& creation, MetadataRecord& metadata);

// For buffers, images and pipes, pass kBuffer.
void NoteRetained(Kind kind, const void* handle, uint32_t site);

// Call it before the driver does the release, after which another thread may be given the same handle.
void NoteReleased(Kind kind, const void* handle, uint32_t site);

// Returns whether a build of the program was in progress before this call.
bool SetBuilding(const void* program, bool building);

// Reports each handle whose object has been destroyed. Call it before the driver, which may crash on one.
void CheckNotDestroyed(const void* const* handles, size_t count, uint32_t site);

// Reports a use of the destroyed object `id`, once for each site.
void NoteStaleUse(uint64_t id, Kind kind, bool release, uint32_t site);

// A callback gets its event even after the last release, and may query the event's queue and context.
void NoteCallbackOn(const void* event);

// The program may now create objects through extension functions, so a destroyed handle may be validly
// reused.
void NoteUnseenCreators();

void NoteMapped(const void* memory, int change);

// Grows whenever a buffer, an image or a sampler is destroyed.
uint64_t DestroyedArguments();

// All zero for an unknown handle.
struct ObjectInfo {
  uint64_t id;
  uint64_t storage;  // The id of the memory object that owns its bytes.
  uint64_t context;
  Kind kind;
  bool mapped;
  bool only_queue;  // Its context has only ever had one queue.
};

ObjectInfo Inspect(const void* handle);

// Null once it is destroyed.
const void* MemoryWithId(uint64_t id);

inline uint64_t IdOf(const void* handle) { return Inspect(handle).id; }

}  // namespace rankscope::probe::opencl
