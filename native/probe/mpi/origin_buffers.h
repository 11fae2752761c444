#pragma once

// The buffers of one-sided calls, from the call until it is complete at the origin. Finds those that change
// or are used again meanwhile, and keeps what was fetched. Only sampled calls come here. Callers hold
// `one_sided_mutex`, except where noted.

#include "probe/mpi/access_log.h"
#include "probe/mpi/footprint.h"
#include "probe/mpi/operation.h"

namespace rankscope::probe::mpi {

// How many are open. It may be read without the mutex.
extern int open_origin_buffers;

struct OriginBuffers;

// Before the library is called. `compared` is the value of a compare-and-swap. The window is named by its
// log. Null if too many are open.
OriginBuffers* OpenOriginBuffers(Thread& thread, AccessLog& window, const format::Call& call,
                                 const Operation& operation, const Transfer& compared);
// When it has returned.
void AcceptOriginBuffers(Thread& thread, OriginBuffers& buffers, bool succeeded, bool has_request);

// Around a call that completes the accesses to `target`, or to all for kAnyPeer. Other ranks may write to
// `exposed` as soon as it has returned.
void BeginCompleting(Thread& thread, const AccessLog& window, int32_t target, uint32_t site);
void EndCompleting(Thread& thread, const AccessLog& window, uint32_t site, Run exposed);
void ForgetOriginBuffers(const AccessLog& window);

// These two take the mutex. `call` is the id of a call that made a request, of whatever kind.
void CompleteAccessRequest(Thread& thread, uint64_t call);
// For a message or a collective.
void CheckAgainstOriginBuffers(uint32_t site, const Operation& operation);

}  // namespace rankscope::probe::mpi
