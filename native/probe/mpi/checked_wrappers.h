#pragma once

// Wrappers that add a check of a call's arguments. The checks are in the namespace `check`.

#include <optional>

#include "probe/mpi/plain_wrappers.h"

namespace rankscope::probe::mpi {

// One of the program's arrays. It is empty if it cannot be read, which is left for the library to find.
class Ints {
 public:
  Ints(const Words& words, int position, int64_t count) : items_(words.Get<const int*>(position)) {
    if (count > 0 && count <= INT32_MAX && this_thread->CanRead(items_, count * sizeof(int))) size_ = count;
  }

  int size() const { return size_; }
  int operator[](int index) const { return items_[index]; }
  const int* begin() const { return items_; }
  const int* end() const { return items_ + size_; }

 private:
  const int* items_;
  int size_ = 0;
};

struct Verdict {
  std::optional<Misuse> misuse;
  int64_t length = 0;  // Of the call's arrays; 1 if it has only single values for the host to compare.

  Verdict() = default;
  Verdict(const Misuse& found) : misuse(found) {}  // NOLINT(google-explicit-constructor)
  static Verdict Valid(int64_t length) {
    Verdict verdict;
    verdict.length = length;
    return verdict;
  }
};

// It runs only while MPI is usable, on a thread that the probe knows.
using LocalCheck = Verdict (*)(const Words&);
// It runs only for a call that is recorded, before that begins.
using Check = Verdict (*)(CallScope&, const Words&);

void Deliver(const CallScope& scope, const Verdict& verdict);

template <Check kCheck, auto kBody>
int CheckAndCall(const Intercepted& mpi, CallScope& scope, const Words& words) {
  if (scope && library.usable) Deliver(scope, kCheck(scope, words));
  return kBody(mpi, scope, words);
}

template <Check kCheck, class Wrapper>
struct Checked;

template <Check kCheck, int (*kBody)(const Intercepted&, CallScope&, const Words&),
          Function::Trait kGivenTrait>
struct Checked<kCheck, WithWords<kBody, kGivenTrait>> : WithWords<CheckAndCall<kCheck, kBody>, kGivenTrait> {
};

// A local call is not counted, and does not make its thread one that the probe follows.
template <int (*kBody)(const Intercepted&, Caller, const Words&), Function::Trait kGivenTrait>
struct Uncounted {
  static constexpr Function::Trait kTrait = kGivenTrait;

  template <FunctionId kFunction>
  static int Wrap(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h) {
    return kBody(intercepted[kFunction], RANKSCOPE_CALLER, {{a, b, c, d, e, f, g, h}});
  }
};

inline bool CanCheckLocalCall() { return this_thread != nullptr && library.usable && IsRecording(); }

int CallLocal(const Intercepted& mpi, Caller caller, const Words& words, LocalCheck check);

template <LocalCheck kCheck>
int CallLocalWith(const Intercepted& mpi, Caller caller, const Words& words) {
  return CallLocal(mpi, caller, words, kCheck);
}

template <LocalCheck kCheck>
using Local = Uncounted<CallLocalWith<kCheck>, Function::kUsedByBindings>;

namespace check {

// For a call whose arguments only the host compares with their declarations.
inline Verdict Declarations(const Words& /*words*/) { return Verdict::Valid(1); }
inline Verdict Nothing(const Words& /*words*/) { return {}; }
inline Verdict WindowSize(CallScope& /*scope*/, const Words& words) {
  return Verdict::Valid(words.Get<MPI_Aint>(1));
}

}  // namespace check

}  // namespace rankscope::probe::mpi
