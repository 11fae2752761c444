#pragma once

// Wrappers for the functions that hand MPI a callback. The library gets a function
// of the probe's in the callback's place, so that the probe knows when the program's code runs inside MPI.

#include "probe/mpi/plain_wrappers.h"

namespace rankscope::probe::mpi {

enum class CallbackKind : uint8_t { kAttribute, kErrorHandler, kRequest };

// Returns a function that calls `callback` with the same arguments.
Word WrapCallback(Word callback, CallbackKind kind);

// Whether the calling thread is in an attribute callback, where a handle that is being freed is still valid.
bool IsInAttributeCallback();

// The callbacks are the arguments at `kPositions`.
template <CallbackKind kKind, int... kPositions>
struct TakingCallbacks {
  static constexpr Function::Trait kTrait = Function::kPlain;

  // It returns a word, since one of Open MPI's functions returns a pointer.
  template <FunctionId kFunction>
  static Word Wrap(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h) {
    Word w[] = {a, b, c, d, e, f, g, h};
    ((w[kPositions] = WrapCallback(w[kPositions], kKind)), ...);
    const auto real = reinterpret_cast<decltype(&Wrap<kFunction>)>(intercepted[kFunction].real);
    return real(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]);
  }
};

// Its callbacks come first, then their state and the request.
template <int kCallbacks>
struct StartingGeneralizedRequest {
  static constexpr Function::Trait kTrait = Function::kPlain;

  template <FunctionId kFunction>
  static int Wrap(Word a, Word b, Word c, Word d, Word e, Word f, Word g) {
    Words words{{a, b, c, d, e, f, g}};
    for (int index = 0; index < kCallbacks; ++index)
      words.words[index] = WrapCallback(words.words[index], CallbackKind::kRequest);
    return MakingRequest<kCallbacks + 1>::Run(intercepted[kFunction], RANKSCOPE_CALLER, words);
  }
};

template <int kFirst>
using CreatingKeyval = TakingCallbacks<CallbackKind::kAttribute, kFirst, kFirst + 1>;
template <int kPosition>
using CreatingErrorHandler = TakingCallbacks<CallbackKind::kErrorHandler, kPosition>;

}  // namespace rankscope::probe::mpi
