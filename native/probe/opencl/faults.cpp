#include "probe/opencl/faults.h"

#include <initializer_list>

#include "probe/core/breaks.h"
#include "probe/core/map.h"
#include "probe/opencl/objects.h"

namespace rankscope::probe::opencl {
namespace {

constexpr size_t kMaxOpenFailures = 64;

enum class Outcome : uint8_t { kNone, kOpen, kRecovered, kIgnored };

// A failed call that the program may still retry.
struct Failure {
  uint32_t site;
  cl_int code;
  Attempt attempt;
  pthread_t thread;
  bool made_progress;
};

RANKSCOPE_RESET_AT_FORK Mutex mutex;
RANKSCOPE_RESET_AT_FORK Map<Outcome> outcomes;
Failure failures[kMaxOpenFailures];
RANKSCOPE_RESET_AT_FORK size_t failure_count;

uint64_t KeyOf(uint32_t site, int32_t code) { return uint64_t{site} << 32 | static_cast<uint32_t>(code); }

bool HasSameGoal(const Attempt& a, const Attempt& b) { return a.goal == b.goal && a.object == b.object; }

// Whether a successful call is a retry of `failure`. A launch with the very local size that was rejected is
// other work, such as the next level of a grid.
bool Retries(const Attempt& attempt, const Failure& failure) {
  const bool same_groups =
      failure.code == CL_INVALID_WORK_GROUP_SIZE && attempt.local_size == failure.attempt.local_size;
  return HasSameGoal(attempt, failure.attempt) && !same_groups &&
         (!failure.made_progress || attempt.code == failure.attempt.code);
}

// Records a failure's outcome. Once a site has ignored a failure, later recoveries do not clear it.
void SetOutcome(const Failure& failure, Outcome result) {
  Outcome* outcome = outcomes.Find(KeyOf(failure.site, failure.code));
  if (*outcome == Outcome::kIgnored) return;
  *outcome = result;
  for (const Failure* other = failures; other < failures + failure_count; ++other) {
    if (result == Outcome::kRecovered && other->site == failure.site && other->code == failure.code)
      *outcome = Outcome::kOpen;
  }
  if (*outcome != Outcome::kRecovered) return;
  MetadataRecord metadata("opencl.recovered");
  metadata.Number("site", failure.site).Number("code", failure.code).Number("time", Microseconds()).Write();
}

}  // namespace

bool IsFirstFault(uint32_t site, int32_t code) {
  const Lock lock(mutex);
  Outcome* outcome = outcomes.Insert(KeyOf(site, code));
  if (outcome == nullptr || *outcome != Outcome::kNone) return false;
  *outcome = Outcome::kIgnored;
  return true;
}

bool NoteFailure(uint32_t site, cl_int code, const Attempt& attempt) {
  const Lock lock(mutex);
  Outcome* outcome = outcomes.Insert(KeyOf(site, code));
  if (outcome == nullptr || *outcome == Outcome::kIgnored) return false;
  if (*outcome == Outcome::kRecovered && !HasRoomForMinorMetadata("OpenCL errors")) return false;
  const bool is_new = *outcome != Outcome::kOpen;
  *outcome = Outcome::kOpen;
  for (Failure* known = failures; known < failures + failure_count; ++known) {
    if (known->site != site || known->code != code || known->thread != pthread_self()) continue;
    if (HasSameGoal(known->attempt, attempt)) return is_new;
  }
  if (failure_count == kMaxOpenFailures) {
    *outcome = Outcome::kIgnored;
  } else {
    failures[failure_count] = {site, code, attempt, pthread_self(), false};
    StoreRelease(failure_count, failure_count + 1);
  }
  return is_new;
}

bool HasOpenFailures() { return LoadAcquire(failure_count) != 0; }

void NoteSuccess(const Attempt& attempt) {
  const Lock lock(mutex);
  for (size_t index = failure_count; index-- > 0;) {
    const Failure failure = failures[index];
    if (failure.thread != pthread_self()) continue;
    const bool retries = Retries(attempt, failure);
    if (!retries && !attempt.makes_progress) continue;
    // To make room for an object, a program may first finish other work and read its results.
    if (!retries && failure.attempt.creates) {
      failures[index].made_progress = true;
      continue;
    }
    failures[index] = failures[failure_count - 1];
    StoreRelease(failure_count, failure_count - 1);
    SetOutcome(failure, retries ? Outcome::kRecovered : Outcome::kIgnored);
  }
}

void OfferBreakOnError(const char* function, cl_int code) {
  const bool is_trial = code == CL_INVALID_BINARY || code == CL_IMAGE_FORMAT_NOT_SUPPORTED ||
                        code == CL_INVALID_QUEUE_PROPERTIES;
  if (!is_trial) OfferBreak(BreakKind::kOpenClError, "opencl", function, code);
}

}  // namespace rankscope::probe::opencl
