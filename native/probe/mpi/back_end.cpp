#include "probe/mpi/aborts.h"
#include "probe/mpi/callbacks.h"
#include "probe/mpi/collectives.h"
#include "probe/mpi/communication_wrappers.h"
#include "probe/mpi/communicator_checks.h"
#include "probe/mpi/file_checks.h"
#include "probe/mpi/groups.h"
#include "probe/mpi/plain_wrappers.h"
#include "probe/mpi/point_to_point.h"
#include "probe/mpi/poll_wrappers.h"
#include "probe/mpi/request_wrappers.h"
#include "probe/mpi/unknown_calls.h"
#include "probe/mpi/window_memory.h"
#include "probe/mpi/windows.h"

namespace rankscope::probe::mpi {

Intercepted intercepted[kFunctionCount] = {
#define MPI_FUNCTION(name, ...) {{#name, __VA_ARGS__::kTrait}, nullptr},
#include "probe/mpi/functions.def"
#undef MPI_FUNCTION
};

namespace {

void* WrapperOf(FunctionId function) {
  switch (function) {
#define MPI_FUNCTION(name, ...) \
  case k##name:                 \
    return reinterpret_cast<void*>(&__VA_ARGS__::Wrap<k##name>);
#include "probe/mpi/functions.def"
#undef MPI_FUNCTION
    default:
      return intercepted[function].real;
  }
}

void Attach(void* library_handle, RealFunctionOf real_function_of) {
  AttachLibrary(library_handle, real_function_of);
  // Whatever the call had posted is left open.
  on_abandoned_call = [] { EndEvents(format::EndReason::kFailure); };
}

void* Bind(FunctionId function, void* real) {
  intercepted[function].real = real;
  return WrapperOf(function);
}

}  // namespace

extern "C" RANKSCOPE_EXPORT const BackEnd rankscope_back_end = {Attach, Bind, NoteUnknownCall};

}  // namespace rankscope::probe::mpi
