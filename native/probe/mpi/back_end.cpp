#include "probe/mpi/aborts.h"
#include "probe/mpi/collectives.h"
#include "probe/mpi/communication_wrappers.h"
#include "probe/mpi/plain_wrappers.h"
#include "probe/mpi/point_to_point.h"
#include "probe/mpi/request_wrappers.h"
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

}  // namespace

extern "C" RANKSCOPE_EXPORT void* rankscope_bind(void* library_handle, FunctionId function, void* real) {
  static bool attached;
  if (!Observe(attached)) AttachLibrary(library_handle);
  Publish(attached, true);
  intercepted[function].real = real;
  return WrapperOf(function);
}

}  // namespace rankscope::probe::mpi
