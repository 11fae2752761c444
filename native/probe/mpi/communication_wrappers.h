#pragma once

// Wrappers for calls that communicate. Each takes a function of point_to_point.h or collectives.h, whose
// parameters are the MPI function's but for the trailing status, info or request.

#include <type_traits>

#include "probe/mpi/interception.h"
#include "probe/mpi/misuse.h"
#include "probe/mpi/routine.h"
#include "probe/mpi/stages.h"
#include "probe/mpi/steps.h"

namespace rankscope::probe::mpi {

// A nested call is not recorded, so a message would be missing from the steps. But ROMIO's cannot meet any of
// the program's: they are part of opening a file, or go on a communicator that is made there. The last
// argument is the communicator, or the message of a matched receive.
template <class First, class... Rest>
void NoteNested(First first, Rest... rest) {
  if constexpr (sizeof...(Rest) > 0) {
    NoteNested(rest...);
  } else if (IsRecording()) {
    const bool unknown = std::is_same_v<First, MPI_Comm> && communicators.Find(KeyOf(first)) == nullptr;
    const Thread* thread = CurrentThread();
    if (!unknown && (thread == nullptr || !thread->opens_file)) EndSteps(format::EndReason::kCallback);
  }
}

RANKSCOPE_INLINE const MPI_Status* StatusOrNull(const MPI_Status* status = nullptr) { return status; }

// A kFrequent function may take the short way of routine.h. Its buffers are not divided among peers.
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
  __attribute__((noinline)) static int ByStages(const Intercepted& mpi, Caller caller, Arguments... arguments,
                                                Status*... status) {
    CallScope scope(mpi.function, caller);
    if (!scope) return PassThrough(mpi, arguments..., status...);
    Operation operation;
    kDescribe(operation, arguments...);
    (RequireStatus(scope, status), ...);
    EnterBlocking(scope, operation);
    if constexpr (kUse == kFrequent) {
      if (Routine::IsLessonDue(scope))
        Routine::Learn(scope, operation, SignatureOf(mpi.function, caller, arguments...));
    }
    return LeaveBlocking(scope, operation, mpi.Call(arguments..., status...), StatusOrNull(status...));
  }

  template <bool kInWords, class... Status>
  RANKSCOPE_INLINE static int Repeat(Routine& routine, const Intercepted& mpi, Caller caller,
                                     Arguments... arguments, Status*... status) {
    if (__builtin_expect(!routine.Enter<kInWords>(caller), false)) {
      return ByStages<Status...>(mpi, caller, arguments..., status...);
    }
    return routine.Leave<kInWords>(mpi.Call(arguments..., status...), StatusOrNull(status...));
  }

  template <class... Status>
  __attribute__((noinline)) static int RepeatAnySize(Routine& routine, const Intercepted& mpi, Caller caller,
                                                     Arguments... arguments, Status*... status) {
    return Repeat<false, Status...>(routine, mpi, caller, arguments..., status...);
  }

  template <class... Status>
  RANKSCOPE_INLINE static int Run(const Intercepted& mpi, Caller caller, Arguments... arguments,
                                  Status*... status) {
    if constexpr (kUse == kFrequent) {
      Routine* routine = Routine::Find(SignatureOf(mpi.function, caller, arguments...));
      if (__builtin_expect(routine != nullptr && ((status != nullptr) && ...), true)) {
        return __builtin_expect(routine->in_words(), true)
                   ? Repeat<true, Status...>(*routine, mpi, caller, arguments..., status...)
                   : RepeatAnySize<Status...>(*routine, mpi, caller, arguments..., status...);
      }
    }
    return ByStages<Status...>(mpi, caller, arguments..., status...);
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
