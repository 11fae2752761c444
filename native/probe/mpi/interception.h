#pragma once

#include "probe/core/call_scope.h"
#include "probe/mpi/back_end.h"
#include "probe/mpi/library.h"

namespace rankscope::probe::mpi {

// One row of the function table at run time.
struct Intercepted {
  Function function;
  void* real;

  template <class... Arguments>
  RANKSCOPE_INLINE int Call(Arguments... arguments) const {
    return reinterpret_cast<int (*)(Arguments...)>(real)(arguments...);
  }
};

extern Intercepted intercepted[kFunctionCount];

// A wrapper is a type with `Wrap<kFunction>`, the function that takes the MPI function's place. This makes
// one from a body, which is compiled once however many functions share it.
template <auto kBody, Function::Trait kTraitOfFunction = Function::kPlain>
struct ByHand;

template <class... Arguments, int (*kBody)(const Intercepted&, Caller, Arguments...),
          Function::Trait kTraitOfFunction>
struct ByHand<kBody, kTraitOfFunction> {
  static constexpr Function::Trait kTrait = kTraitOfFunction;

  template <FunctionId kFunction>
  static int Wrap(Arguments... arguments) {
    return kBody(intercepted[kFunction], RANKSCOPE_CALLER, arguments...);
  }
};

// Lets the probe read a status that the program does not want.
class StatusOrOwn {
 public:
  explicit StatusOrOwn(MPI_Status* status) : status_(status == MPI_STATUS_IGNORE ? &own_ : status) {}
  StatusOrOwn(const StatusOrOwn&) = delete;
  StatusOrOwn& operator=(const StatusOrOwn&) = delete;

  MPI_Status* get() const { return status_; }

 private:
  MPI_Status own_{};
  MPI_Status* status_;
};

}  // namespace rankscope::probe::mpi
