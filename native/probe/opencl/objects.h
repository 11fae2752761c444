#pragma once

#include "probe/core/fact.h"

// The program's live objects and the facts about their lives. Nothing here calls the driver, so the one lock
// is never held while a callback runs. A handle that the layer never saw made is ignored.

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
};

struct Birth {
  Kind kind;
  const void* handle;
  const void* parent;  // Which it keeps alive.
  uint32_t site;
  bool permanent = false;                // A platform or a root device.
  const void* const* devices = nullptr;  // A context keeps these alive too.
  size_t device_count = 0;
};

constexpr const char* kCreatedFact = "opencl.created";

// Completes and writes `fact`, a kCreatedFact that may hold the object's properties.
void NoteCreated(const Birth& birth, Fact& fact);

// Buffers, images and pipes all go by kBuffer here.
void NoteRetained(Kind kind, const void* handle, uint32_t site);

// Call it before the driver does the release, after which another thread may be given the same handle.
void NoteReleased(Kind kind, const void* handle, uint32_t site);

// `options` is null where a build that began earlier has come to `status`.
void NoteBuild(const void* program, int status, const char* options, uint32_t site);

// 0 for an unknown handle.
uint64_t IdOf(const void* handle);

}  // namespace rankscope::probe::opencl
