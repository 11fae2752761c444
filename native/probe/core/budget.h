#pragma once

#include "format/budget.h"
#include "probe/core/basics.h"

namespace rankscope::probe {

// The recording's disk budget, which the processes of all its launches draw on. Without a limit every claim
// succeeds.

// Claims what any process needs. False, and counted, if there is no room for this one.
bool JoinBudget(const char* root, bool is_spool);
// Sets `process.history_share` and `process.facts_share`, for a launch of this size.
RANKSCOPE_EXPORT void ShareBudgetAmong(int processes);

RANKSCOPE_EXPORT bool ClaimSpace(uint64_t bytes, format::Claim claim);
RANKSCOPE_EXPORT void ReleaseSpace(uint64_t bytes);
// For a few bytes that must be written although their claim has failed.
void OverdrawSpace(uint64_t bytes);
uint64_t SpaceLeft(format::Claim claim);

bool ClaimSpaceForFacts(uint64_t bytes);
// Whether `bytes` more keep the facts of all processes within one part in `parts` of the budget.
bool FactsFit(uint64_t bytes, uint64_t parts);

// Likewise for the datatypes folder, which has a part of its own.
bool ClaimSpaceForDatatype(uint64_t bytes);
void ReleaseSpaceOfDatatype(uint64_t bytes);

}  // namespace rankscope::probe
