#pragma once

// Wrappers for calls that communicate. Each takes a function of point_to_point.h or collectives.h, whose
// parameters are the MPI function's but for the trailing status, info or request.

#include "probe/mpi/interception.h"
#include "probe/mpi/misuse.h"
#include "probe/mpi/routine.h"
#include "probe/mpi/stages.h"
#include "probe/mpi/steps.h"

namespace rankscope::probe::mpi {

// A call from a callback is not recorded, so a message would be missing from the steps.
template <class... Arguments>
int PassThrough(const Intercepted& mpi, Arguments... arguments) {
  EndSteps(format::EndReason::kCallback);
  return mpi.Call(arguments...);
}

// A kFrequent function has its own copy of the code in routine.h.
enum Use { kOccasional, kFrequent };

template <auto kDescribe, Use kUse = kOccasional>
struct Communication;

template <class... Arguments, void (*kDescribe)(Operation&, Arguments...), Use kUse>
struct Communication<kDescribe, kUse> {
  template <class CallLibrary>
  RANKSCOPE_INLINE static int Run(CallScope& scope, Operation& operation, const MPI_Status* status,
                                  CallLibrary call_library) {
    if constexpr (kUse == kFrequent) return RunBlocking(scope, operation, status, call_library);
    EnterBlocking(scope, operation);
    return LeaveBlocking(scope, operation, call_library(), status);
  }

  __attribute__((noinline)) static int Blocking(const Intercepted& mpi, Caller caller,
                                                Arguments... arguments) {
    CallScope scope(mpi.function, caller);
    if (!scope) return PassThrough(mpi, arguments...);
    Operation operation;
    kDescribe(operation, arguments...);
    return Run(scope, operation, nullptr, [&] { return mpi.Call(arguments...); });
  }

  __attribute__((noinline)) static int Receiving(const Intercepted& mpi, Caller caller,
                                                 Arguments... arguments, MPI_Status* wanted) {
    CallScope scope(mpi.function, caller);
    if (!scope) return PassThrough(mpi, arguments..., wanted);
    const StatusOrOwn status(wanted);
    Operation operation;
    kDescribe(operation, arguments...);
    RequireStatus(scope, wanted);
    return Run(scope, operation, status.get(), [&] { return mpi.Call(arguments..., status.get()); });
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

}  // namespace rankscope::probe::mpi
