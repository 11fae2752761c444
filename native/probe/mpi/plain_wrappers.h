#pragma once

// Wrappers that need few of a function's arguments, or none. They pass the arguments on as machine words: on
// x86-64 and Arm every MPI argument takes one, and it does no harm to pass more than a function reads.

#include <type_traits>

#include "probe/mpi/argument_checks.h"
#include "probe/mpi/communicators.h"
#include "probe/mpi/datatypes.h"
#include "probe/mpi/interception.h"
#include "probe/mpi/operators.h"

namespace rankscope::probe::mpi {

using Word = uintptr_t;
constexpr int kAbsent = -1;

template <class T>
T FromWord(Word word) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<T>(word);
  } else {
    return static_cast<T>(word);
  }
}

struct Words {
  Word words[13];  // As many as MPI_Rget_accumulate takes.

  template <class T>
  T Get(int position) const {
    return FromWord<T>(words[position]);
  }

  int64_t Number(int position, bool wide) const {
    return wide ? Get<MPI_Count>(position) : Get<int>(position);
  }
};

int CallWith(const Intercepted& mpi, const Words& words);

// Records the call, if the scope is one to record, and makes it.
int CallCounted(const Intercepted& mpi, CallScope& scope, const Words& words, const Envelope& envelope = {});

// Likewise, for a call that only the search for deadlocks compares with other ranks' calls: it posts no
// event. `bytes` is how much data the call may have to move.
int CallWaiting(const Intercepted& mpi, CallScope& scope, const Words& words, const Envelope& envelope,
                uint64_t bytes = 0);
// Its first half, for a call that is recorded.
void BeginWaiting(CallScope& scope, const Envelope& envelope, uint64_t bytes = 0);

using Body = int (*)(const Intercepted&, CallScope&, const Words&);

// Not a template: a copy of the scope's code for each body would take seconds to compile.
int RunInScope(const Intercepted& mpi, Caller caller, const Words& words, Body body);

template <Body kBody, Function::Trait kGivenTrait = Function::kPlain>
struct WithWords {
  RANKSCOPE_INLINE static int Run(const Intercepted& mpi, Caller caller, const Words& words) {
    return RunInScope(mpi, caller, words, kBody);
  }

  static constexpr Function::Trait kTrait = kGivenTrait;

  template <FunctionId kFunction>
  static int Wrap(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k,
                  Word l, Word m) {
    return Run(intercepted[kFunction], RANKSCOPE_CALLER, {{a, b, c, d, e, f, g, h, i, j, k, l, m}});
  }
};

int Count(const Intercepted& mpi, CallScope& scope, const Words& words);
int MakeRequest(const Intercepted& mpi, CallScope& scope, const Words& words, int request_position);
// For communication that a GPU stream performs later, where the probe cannot see it.
int Enqueue(const Intercepted& mpi, CallScope& scope, const Words& words);
int Poll(const Intercepted& mpi, CallScope& scope, const Words& words, int flag_position);
int Initialize(const Intercepted& mpi, CallScope& scope, const Words& words);
int Finalize(const Intercepted& mpi, CallScope& scope, const Words& words);
int AskCommunicator(const Intercepted& mpi, Caller caller, MPI_Comm comm, int* answer);
// MPI_Pready names one partition, and the others a range or a list.
enum class Partitions : uint8_t { kOne, kRange, kList };
int ReadyPartitions(const Intercepted& mpi, CallScope& scope, const Words& words, Partitions form);
int OpenSession(const Intercepted& mpi, CallScope& scope, const Words& words);
int CloseSession(const Intercepted& mpi, CallScope& scope, const Words& words);
int CreateCommunicator(const Intercepted& mpi, CallScope& scope, const Words& words, Origin origin,
                       int parent_position, int result_position);
int CreateAmongGroup(const Intercepted& mpi, CallScope& scope, const Words& words);
int FreeCommunicator(const Intercepted& mpi, CallScope& scope, const Words& words);
int SetCommunicatorName(const Intercepted& mpi, CallScope& scope, const Words& words);
int CreateDatatype(const Intercepted& mpi, CallScope& scope, const Words& words, Constructor form, bool wide,
                   int result_position);
int CommitDatatype(const Intercepted& mpi, CallScope& scope, const Words& words);
int FreeDatatype(const Intercepted& mpi, CallScope& scope, const Words& words);
int SetDatatypeName(const Intercepted& mpi, CallScope& scope, const Words& words);
int CreateOperator(const Intercepted& mpi, CallScope& scope, const Words& words, int commute_position,
                   int result_position);
int FreeOperator(const Intercepted& mpi, CallScope& scope, const Words& words);

// After the count and the datatype comes a status, a request, or for the start of a split collective nothing.
enum class FileCall : uint8_t { kBlocking, kNonblocking, kSplit };

// Whether all the processes that opened the file make the call.
enum class Callers : uint8_t { kAlone, kAll };

int OpenFile(const Intercepted& mpi, CallScope& scope, const Words& words);
int CloseFile(const Intercepted& mpi, CallScope& scope, const Words& words);
int UseFileCollectively(const Intercepted& mpi, CallScope& scope, const Words& words);
int ReadFile(const Intercepted& mpi, CallScope& scope, const Words& words, FileCall form, bool wide,
             int count_position, Callers callers);
int EndRead(const Intercepted& mpi, CallScope& scope, const Words& words);
int EndWrite(const Intercepted& mpi, CallScope& scope, const Words& words);
int WriteFile(const Intercepted& mpi, CallScope& scope, const Words& words, FileCall form, bool wide,
              int count_position, Callers callers);

template <auto kBody, auto... kSettings>
int WithSettings(const Intercepted& mpi, CallScope& scope, const Words& words) {
  return kBody(mpi, scope, words, kSettings...);
}

using Counted = WithWords<Count>;
using Query = ByHand<AskCommunicator, Function::kUsedByBindings>;
using Finalizing = WithWords<Finalize>;
using CommittingDatatype = WithWords<CommitDatatype, Function::kDatatypeCall>;
using Enqueuing = WithWords<Enqueue>;
using Initializing = WithWords<Initialize, Function::kInitializes>;
using OpeningFile = WithWords<OpenFile>;
using ClosingFile = WithWords<CloseFile>;
using UsingFileCollectively = WithWords<UseFileCollectively>;
using OpeningSession = WithWords<OpenSession, Function::kInitializes>;
using ClosingSession = WithWords<CloseSession>;
using CreatingAmongGroup = WithWords<CreateAmongGroup>;
using FreeingCommunicator = WithWords<FreeCommunicator>;
using NamingCommunicator = WithWords<SetCommunicatorName>;
using FreeingDatatype = WithWords<FreeDatatype, Function::kDatatypeCall>;
using NamingDatatype = WithWords<SetDatatypeName>;
using FreeingOperator = WithWords<FreeOperator>;
template <int kCommute, int kResult>
using CreatingOperator = WithWords<WithSettings<CreateOperator, kCommute, kResult>>;
template <int kRequest>
using MakingRequest = WithWords<WithSettings<MakeRequest, kRequest>>;
template <int kFlag>
using Polled = WithWords<WithSettings<Poll, kFlag>>;
template <Origin kOrigin, int kParent, int kResult>
using CreatingCommunicator = WithWords<WithSettings<CreateCommunicator, kOrigin, kParent, kResult>>;
template <Constructor kForm, class CountType, int kResult>
using CreatingDatatype =
    WithWords<WithSettings<CreateDatatype, kForm, sizeof(CountType) == sizeof(MPI_Count), kResult>,
              Function::kDatatypeCall>;
template <Partitions kForm>
using ReadyingPartitions = WithWords<WithSettings<ReadyPartitions, kForm>>;
template <FileCall kForm, class CountType, int kCount, Callers kCallers = Callers::kAlone>
using Reading =
    WithWords<WithSettings<ReadFile, kForm, sizeof(CountType) == sizeof(MPI_Count), kCount, kCallers>>;
using EndingRead = WithWords<EndRead>;
using EndingWrite = WithWords<EndWrite>;
template <FileCall kForm, class CountType, int kCount, Callers kCallers = Callers::kAlone>
using Writing =
    WithWords<WithSettings<WriteFile, kForm, sizeof(CountType) == sizeof(MPI_Count), kCount, kCallers>>;

// These aliases differ only in what they tell the host about a call.
using UsingFile = Counted;
using AskingFile = Counted;
template <class Wrapper>
using Spawning = Wrapper;
template <class Wrapper>
using NeedingAllRanks = Wrapper;

}  // namespace rankscope::probe::mpi
