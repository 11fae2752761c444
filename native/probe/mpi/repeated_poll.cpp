#include "probe/mpi/repeated_poll.h"

namespace rankscope::probe::mpi {
namespace {

// Once a loop slows down, the host takes it for polling again only after this many.
constexpr uint32_t kUntimedPolls = 63;
constexpr uint64_t kLeastPollsPerMillisecond = 500;

}  // namespace

void RepeatedPoll::Plan(const Intercepted& mpi, Caller caller, uint64_t arguments, const CallScope& scope) {
  Thread& thread = scope.thread();
  PollLoop& loop = LoopOf(thread, caller);
  const format::ThreadHeader& header = thread.file->header;
  const format::Call& call = scope.call();
  const uint64_t now = header.last_poll_ticks;
  arguments += reinterpret_cast<uintptr_t>(&mpi);
  const bool repeats =
      loop.site == &scope.site() && loop.arguments == arguments && call.number > loop.last_number;
  const uint64_t period = repeats ? (now - loop.last_end) / (call.number - loop.last_number) : 0;
  const bool is_tight =
      repeats && !process.full_capture && period * kLeastPollsPerMillisecond < process.ticks_per_millisecond;
  const CallPath* path = is_tight ? thread.paths.Find(&mpi.function, caller) : nullptr;
  loop = {path != nullptr && !path->needs_python ? kUntimedPolls : 0,
          header.poll_counter,
          caller.stack,
          caller.address(),
          arguments,
          path,
          &scope.site(),
          &scope.counter(),
          Min(now - call.begin, period),
          now,
          call.number};
}

}  // namespace rankscope::probe::mpi
