#pragma once

#include "format/budget.h"
#include "probe/core/basics.h"

namespace rankscope::probe {

// The recording's disk budget, which the processes of all its launches draw on. Without a limit every claim
// succeeds.

// Claims the space that every process needs. If there is no room, counts the process as unrecorded and
// returns false.
bool JoinBudget(const char* root, bool is_spool);
// Sets `process.history_share` and `process.facts_share`, for a launch of this size.
RANKSCOPE_EXPORT void ShareBudgetAmong(int processes);

RANKSCOPE_EXPORT bool ClaimSpace(uint64_t bytes, format::Claim claim);
RANKSCOPE_EXPORT void ReleaseSpace(uint64_t bytes);
// For a few bytes that must be written although their claim has failed.
void OverdrawSpace(uint64_t bytes);
uint64_t SpaceLeft(format::Claim claim);

bool ClaimSpaceForMetadata(uint64_t bytes);
// Whether the metadata of all processes, with `bytes` more, stays within 1/`parts` of the budget.
bool MetadataFits(uint64_t bytes, uint64_t parts);

// The datatypes folder has its own fraction of the budget.
bool ClaimSpaceForDatatype(uint64_t bytes);
void ReleaseSpaceOfDatatype(uint64_t bytes);

}  // namespace rankscope::probe
