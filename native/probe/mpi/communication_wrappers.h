#pragma once

// Wrappers for calls that communicate. Each takes a function of point_to_point.h or collectives.h, whose
// parameters are the MPI function's but for the trailing status, info or request.

#include <type_traits>

#include "probe/mpi/events.h"
#include "probe/mpi/fast_path.h"
#include "probe/mpi/interception.h"
#include "probe/mpi/misuse.h"
#include "probe/mpi/stages.h"

namespace rankscope::probe::mpi {

// A nested call is not recorded, so a message would be missing from the events. But ROMIO's messages cannot
// match any of the program's: they are part of opening a file, or go on a communicator that is made there.
// The last argument is the communicator, or the message of a matched receive.
template <class First, class... Rest>
void NoteNested(First first, Rest... rest) {
  if constexpr (sizeof...(Rest) > 0) {
    NoteNested(rest...);
  } else if (IsRecording()) {
    const bool unknown = std::is_same_v<First, MPI_Comm> && communicators.Find(KeyOf(first)) == nullptr;
    const Thread* thread = CurrentThread();
    if (!unknown && (thread == nullptr || !thread->opens_file)) EndEvents(format::EndReason::kCallback);
  }
}

RANKSCOPE_INLINE const MPI_Status* StatusOrNull(const MPI_Status* status = nullptr) { return status; }

// A kFrequent function may take the fast path of fast_path.h. Its buffers are not divided among peers.
enum Use { kOccasional, kFrequent };

template <auto kDescribe, Use kUse = kOccasional>
struct Communication;

template <class... Arguments, void (*kDescribe)(Operation&, Arguments...), Use kUse>
struct Communication<kDescribe, kUse> {
  template <class... Trailing>
  static int PassThrough(const Intercepted& mpi, Arguments... arguments, Trailing... trailing) {
    NoteNested(arguments...);
    return mpi.Call(arguments..., trailing...);
  }

  // Here and below, `status` is absent from a function that has none.
  template <class... Status>
  __attribute__((noinline)) static int SlowPath(const Intercepted& mpi, Caller caller, const CallPath* path,
                                                Arguments... arguments, Status*... status) {
    CallScope scope(mpi.function, caller, path);
    if (!scope) return PassThrough(mpi, arguments..., status...);
    Operation operation;
    kDescribe(operation, arguments...);
    (RequireStatus(scope, status), ...);
    EnterBlocking(scope, operation);
    if constexpr (kUse == kFrequent) {
      if (path != nullptr && FastPath::ShouldLearn(scope))
        FastPath::Learn(mpi.function, scope, operation, SignatureOf<kDescribe>(path, arguments...),
                        TagsOf<kDescribe>(arguments...));
    }
    return LeaveBlocking(scope, operation, mpi.Call(arguments..., status...), StatusOrNull(status...));
  }

  template <class... Status>
  __attribute__((noinline)) static int RepeatInHistory(FastPath& fast_path, const Intercepted& mpi,
                                                       Caller caller, Arguments... arguments,
                                                       Status*... status) {
    if (!fast_path.EnterInHistory(caller, TagsOf<kDescribe>(arguments...)))
      return SlowPath<Status...>(mpi, caller, nullptr, arguments..., status...);
    return fast_path.LeaveInHistory(mpi.Call(arguments..., status...), StatusOrNull(status...));
  }

  template <bool kInWords, class... Status>
  RANKSCOPE_INLINE static int Repeat(FastPath& fast_path, const Intercepted& mpi, Caller caller,
                                     Arguments... arguments, Status*... status) {
    constexpr bool kIsMessage = kTagPositions<kDescribe>.send != TagPositions::kNone;
    if (__builtin_expect(!fast_path.Enter<kInWords, kIsMessage>(caller, TagsOf<kDescribe>(arguments...)),
                         false)) {
      return RepeatInHistory<Status...>(fast_path, mpi, caller, arguments..., status...);
    }
    return fast_path.Leave<kInWords>(mpi.Call(arguments..., status...), StatusOrNull(status...));
  }

  template <class... Status>
  __attribute__((noinline)) static int RepeatAnySize(FastPath& fast_path, const Intercepted& mpi,
                                                     Caller caller, Arguments... arguments,
                                                     Status*... status) {
    if (fast_path.in_history())
      return RepeatInHistory<Status...>(fast_path, mpi, caller, arguments..., status...);
    return Repeat<false, Status...>(fast_path, mpi, caller, arguments..., status...);
  }

  // Apart from Run, so that a call from compiled code does not pay for it.
  template <class... Status>
  __attribute__((noinline)) static int RunForScript(const Intercepted& mpi, Caller caller,
                                                    const CallPath* native, Arguments... arguments,
                                                    Status*... status) {
    const CallPath* path = this_thread->python_paths.Find(native);
    FastPath* fast_path =
        path == nullptr ? nullptr : FastPath::Find(*path, SignatureOf<kDescribe>(path, arguments...));
    if (fast_path == nullptr || ((status == nullptr) || ...))
      return SlowPath<Status...>(mpi, caller, path, arguments..., status...);
    return fast_path->in_words() ? Repeat<true, Status...>(*fast_path, mpi, caller, arguments..., status...)
                                 : RepeatAnySize<Status...>(*fast_path, mpi, caller, arguments..., status...);
  }

  template <class... Status>
  RANKSCOPE_INLINE static int Run(const Intercepted& mpi, Caller caller, Arguments... arguments,
                                  Status*... status) {
    const CallPath* path = nullptr;
    if constexpr (kUse == kFrequent) {
      path = CachedPathOf(mpi.function, caller);
      FastPath* fast_path =
          path == nullptr ? nullptr : FastPath::Find(*path, SignatureOf<kDescribe>(path, arguments...));
      if (__builtin_expect(fast_path != nullptr && ((status != nullptr) && ...), true)) {
        return __builtin_expect(fast_path->in_words(), true)
                   ? Repeat<true, Status...>(*fast_path, mpi, caller, arguments..., status...)
                   : RepeatAnySize<Status...>(*fast_path, mpi, caller, arguments..., status...);
      }
      if (path != nullptr && path->needs_python)
        return RunForScript<Status...>(mpi, caller, path, arguments..., status...);
    }
    return SlowPath<Status...>(mpi, caller, path, arguments..., status...);
  }

  RANKSCOPE_INLINE static int Blocking(const Intercepted& mpi, Caller caller, Arguments... arguments) {
    return Run<>(mpi, caller, arguments...);
  }

  RANKSCOPE_INLINE static int Receiving(const Intercepted& mpi, Caller caller, Arguments... arguments,
                                        MPI_Status* wanted) {
    const StatusOrOwn status(wanted);
    return Run<MPI_Status>(mpi, caller, arguments..., status.get());
  }

  __attribute__((noinline)) static int Nonblocking(const Intercepted& mpi, Caller caller,
                                                   Arguments... arguments, MPI_Request* request) {
    CallScope scope(mpi.function, caller);
    if (!scope) return PassThrough(mpi, arguments..., request);
    Operation operation;
    kDescribe(operation, arguments...);
    RequirePointer(scope, request, "request");
    EnterNonblocking(scope, operation);
    return LeaveNonblocking(scope, operation, mpi.Call(arguments..., request), request);
  }

  template <class... Info>
  __attribute__((noinline)) static int Persistent(const Intercepted& mpi, Caller caller,
                                                  Arguments... arguments, Info... info,
                                                  MPI_Request* request) {
    CallScope scope(mpi.function, caller);
    if (!scope) return PassThrough(mpi, arguments..., info..., request);
    Operation operation;
    kDescribe(operation, arguments...);
    RequirePointer(scope, request, "request");
    EnterPersistent(scope, operation);
    return LeavePersistent(scope, operation, mpi.Call(arguments..., info..., request), request);
  }

  static constexpr int (*kPersistent)(const Intercepted&, Caller, Arguments..., MPI_Request*) = Persistent<>;
  static constexpr int (*kPersistentWithInfo)(const Intercepted&, Caller, Arguments..., MPI_Info,
                                              MPI_Request*) = Persistent<MPI_Info>;
};

template <auto kDescribe, Use kUse = kOccasional>
using Blocking = ByHand<Communication<kDescribe, kUse>::Blocking>;
template <auto kDescribe, Use kUse = kOccasional>
using Receiving = ByHand<Communication<kDescribe, kUse>::Receiving>;
template <auto kDescribe>
using Nonblocking = ByHand<Communication<kDescribe>::Nonblocking>;
template <auto kDescribe>
using Persistent = ByHand<Communication<kDescribe>::kPersistent>;
template <auto kDescribe>
using PersistentWithInfo = ByHand<Communication<kDescribe>::kPersistentWithInfo>;

// Send modes, which only the host tells apart.
template <class Wrapper>
using Buffered = Wrapper;
template <class Wrapper>
using Synchronous = Wrapper;

}  // namespace rankscope::probe::mpi
