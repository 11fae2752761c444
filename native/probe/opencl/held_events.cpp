#include "probe/opencl/held_events.h"

#include <sched.h>

#include "probe/core/map.h"

namespace rankscope::probe::opencl {
namespace {

struct Held {
  cl_uint references;
  cl_uint releasing;  // Those of them that the driver may or may not still count.
};

// Never held across a call to the driver, whose callbacks may come under its own locks.
RANKSCOPE_RESET_AT_FORK Mutex mutex;
RANKSCOPE_RESET_AT_FORK Map<Held> events;
cl_api_clGetEventInfo real_event_info;

uint64_t KeyOf(cl_event event) { return reinterpret_cast<uintptr_t>(event); }

Held HeldOf(cl_event event) {
  const Lock lock(mutex);
  const Held* held = events.Find(KeyOf(event));
  return held == nullptr ? Held{} : *held;
}

cl_int GetEventInfo(cl_event event, cl_uint query, size_t capacity, void* value, size_t* size_ret) {
  if (query != CL_EVENT_REFERENCE_COUNT || value == nullptr)
    return real_event_info(event, query, capacity, value, size_ret);
  for (;; sched_yield()) {
    const cl_uint before = HeldOf(event).references;
    if (const cl_int status = real_event_info(event, query, capacity, value, size_ret)) return status;
    const Held after = HeldOf(event);
    if (after.releasing > 0 || after.references != before) continue;
    *static_cast<cl_uint*>(value) -= before;
    return CL_SUCCESS;
  }
}

}  // namespace

void HoldEvent(cl_event event) {
  if (driver.clRetainEvent(event) != CL_SUCCESS) return;
  const Lock lock(mutex);
  if (Held* held = events.Insert(KeyOf(event))) ++held->references;
}

void ReleaseHeldEvent(cl_event event) {
  {
    const Lock lock(mutex);
    if (Held* held = events.Find(KeyOf(event))) ++held->releasing;
  }
  driver.clReleaseEvent(event);
  const Lock lock(mutex);
  Held* held = events.Find(KeyOf(event));
  if (held == nullptr || held->releasing == 0) return;
  --held->releasing;
  if (--held->references == 0) events.Erase(KeyOf(event));
}

void HideHeldEvents(int loader) {
  // Any loader's will do, as it goes straight to the event's driver.
  if (real_event_info == nullptr) real_event_info = targets[loader].clGetEventInfo;
  if (targets[loader].clGetEventInfo != nullptr) targets[loader].clGetEventInfo = GetEventInfo;
}

}  // namespace rankscope::probe::opencl
