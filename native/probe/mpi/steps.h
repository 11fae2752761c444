#pragma once

// Writes steps (format/step.h), from which the host matches messages and collectives. Matching needs every
// step, so they are all written until the process first exceeds its allowance, and from then on only those
// of kept collectives are.

#include "format/step.h"
#include "probe/mpi/operation.h"

namespace rankscope::probe::mpi {

extern bool steps_ended;

void EndSteps(format::EndReason reason);

// These two return the operation's number, or 0 if its end is of no interest.
uint64_t PostStep(Thread& thread, const format::Call& call, Operation& operation, bool blocks);
// For a collective without buffers, such as one that makes a communicator.
uint64_t PostBareCollective(const CallScope& scope, bool blocks);

// A null status is that of an operation that needs none.
void CompleteStep(Thread& thread, const Operation& operation, const MPI_Status* status);
void AbandonStep(const Operation& operation);
void PostFinalize(const CallScope& scope);

// A message that a matched probe took is received out of order if any other receive comes first.
void CountMatchedMessages(int change);

}  // namespace rankscope::probe::mpi
