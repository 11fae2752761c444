#pragma once

// Groups: who made those that the program holds, and the arguments of calls on them.

#include "probe/mpi/checked_wrappers.h"

namespace rankscope::probe::mpi {

// Negative if the probe did not see the group made, so that it may be invalid.
int SizeOfGroup(MPI_Group group);
bool IsNullGroup(MPI_Group group);

int MakeGroup(const Intercepted& mpi, Caller caller, const Words& words, LocalCheck check,
              int result_position);
int FreeGroup(const Intercepted& mpi, Caller caller, const Words& words);

template <LocalCheck kCheck, int kResult>
int MakeGroupWith(const Intercepted& mpi, Caller caller, const Words& words) {
  return MakeGroup(mpi, caller, words, kCheck, kResult);
}

template <LocalCheck kCheck, int kResult>
using MakingGroup = Uncounted<MakeGroupWith<kCheck, kResult>, Function::kPlain>;
using FreeingGroup = Uncounted<FreeGroup, Function::kPlain>;

namespace check {

Verdict OneGroup(const Words& words);
Verdict TwoGroups(const Words& words);
Verdict ListedRanks(const Words& words);
Verdict RankRanges(const Words& words);
Verdict TranslatedRanks(const Words& words);

}  // namespace check

}  // namespace rankscope::probe::mpi
