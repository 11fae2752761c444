#pragma once

// Writes communication events (format/event.h), from which the host matches messages and collectives.
// Matching needs every event, so they are all written until the process first exceeds its rate limit, and
// from then on only those of kept collectives are.

#include <optional>

#include "format/event.h"
#include "probe/mpi/operation.h"

namespace rankscope::probe::mpi {

extern bool events_ended;

void EndEvents(format::EndReason reason);

// These two return the operation's number, or 0 if its end is of no interest.
uint64_t PostEvent(Thread& thread, const format::Call& call, Operation& operation, bool blocks);
// For a collective without buffers, such as one that makes a communicator.
uint64_t PostBareCollective(const CallScope& scope, bool blocks);

// The parts of PostEvent, for a call that writes its event in another form. NumberEvent gives the operation's
// number, 0 for a collective that is kept after the events' end, or nothing if there is to be no event.
std::optional<uint64_t> NumberEvent(const Thread& thread, const format::Call& call, Operation& operation);
format::EventRecord PostedEvent(const format::Call& call, const Operation& operation, bool blocks);
// Whether a receive may be the one for a message that a probe has found, which its event must say.
bool MayFollowProbe();
// Whether no event is missing so far.
bool IsInOrder(const Thread& thread);

// A null status is that of an operation that needs none.
void CompleteEvent(Thread& thread, const Operation& operation, const MPI_Status* status);
void AbandonEvent(const Operation& operation);
void PostFinalize(const CallScope& scope);

// The probe of this scope has found a message, which a receive is likely to ask for next.
void NoteProbed(const CallScope& scope, const Operation& probe, const MPI_Status& status);

// A message that a matched probe took is received out of order if any other receive comes first.
void CountMatchedMessages(int change);

// Call it before MPI_Mprobe or MPI_Improbe, which take a message ahead of another thread's receive and post
// no event.
void NoteMatchingProbe(const Thread& thread);

}  // namespace rankscope::probe::mpi
