#include "probe/mpi/callbacks.h"

#include <array>
#include <utility>

#include "probe/core/nesting.h"
#include "probe/mpi/events.h"
#include "probe/mpi/message_totals.h"
#include "probe/mpi/unknown_calls.h"

namespace rankscope::probe::mpi {
namespace {

// A Fortran copy callback takes the most arguments: seven.
using AnyCallback = Word (*)(Word, Word, Word, Word, Word, Word, Word, Word);

struct Callback {
  Word function;
  CallbackKind kind;
};

constexpr size_t kMaxCallbacks = 256;
Callback callbacks[kMaxCallbacks];
size_t callback_count;
Mutex mutex;

void CountAttributeCallbacks(int change) {
  if (this_thread == nullptr || !IsRecording()) return;
  uint32_t& running = this_thread->file->header.attribute_callbacks;
  StoreRelease(running, running + change);
}

void NoteFailure(const format::Call& call, int error) {
  EndEvents(format::EndReason::kFailure);
  const format::WaitCondition& condition = this_thread->file->header.wait_condition;
  if (condition.call == call.id) NoteFailedReceive(*this_thread, call, condition, error, nullptr, nullptr);
}

__attribute__((noinline)) Word Run(const Callback& callback, const std::array<Word, 8>& w) {
  const bool is_attribute = callback.kind == CallbackKind::kAttribute;
  // Around the scope, so that the host never sees a rank outside both MPI_Finalize and its callback.
  if (is_attribute) CountAttributeCallbacks(1);
  Word result = 0;
  {
    const CallbackScope scope;
    // The handler may never return to where the failure would be noted.
    if (callback.kind == CallbackKind::kErrorHandler && scope.call() != nullptr &&
        scope.call()->communicator != 0)
      NoteFailure(*scope.call(), *FromWord<const int*>(w[1]));
    result = FromWord<AnyCallback>(callback.function)(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]);
  }
  if (is_attribute) CountAttributeCallbacks(-1);
  return result;
}

// An error handler gets no argument of its own, so each callback needs a function of its own.
template <size_t kIndex>
Word Enter(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h) {
  return Run(callbacks[kIndex], {a, b, c, d, e, f, g, h});
}

template <size_t... kIndices>
constexpr std::array<AnyCallback, kMaxCallbacks> ListEntries(std::index_sequence<kIndices...> /*indices*/) {
  return {Enter<kIndices>...};
}

constexpr auto kEntries = ListEntries(std::make_index_sequence<kMaxCallbacks>());

}  // namespace

Word WrapCallback(Word callback, CallbackKind kind) {
  // The library's own callbacks, such as ROMIO's, are made inside a call.
  const bool nested = this_thread != nullptr && this_thread->active_stack != 0;
  // In the standard ABI, MPI_COMM_DUP_FN and its kin are the number 1.
  if (callback <= 1 || nested) return callback;
  {
    const Lock lock(mutex);
    for (size_t index = 0; index <= callback_count && index < kMaxCallbacks; ++index) {
      const auto entry = reinterpret_cast<Word>(kEntries[index]);
      if (index == callback_count) callbacks[callback_count++] = {callback, kind};
      // One function that takes a callback may call another.
      if (callback == entry || (callbacks[index].function == callback && callbacks[index].kind == kind))
        return entry;
    }
  }
  NoteUnseenWork();
  return callback;
}

bool IsInAttributeCallback() {
  return this_thread != nullptr && this_thread->file->header.attribute_callbacks != 0;
}

}  // namespace rankscope::probe::mpi
