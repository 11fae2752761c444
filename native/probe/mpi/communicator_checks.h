#pragma once

// The arguments of the calls that make a communicator from another, and of those that ask about a topology.

#include "probe/mpi/checked_wrappers.h"

namespace rankscope::probe::mpi::check {

Verdict Split(CallScope& scope, const Words& words);
Verdict SplitByType(CallScope& scope, const Words& words);
Verdict Subgroup(CallScope& scope, const Words& words);
Verdict SubgroupWithTag(CallScope& scope, const Words& words);
Verdict Leaders(CallScope& scope, const Words& words);
Verdict Merge(CallScope& scope, const Words& words);

Verdict Grid(CallScope& scope, const Words& words);
Verdict Subgrid(CallScope& scope, const Words& words);
Verdict Graph(CallScope& scope, const Words& words);
Verdict Edges(CallScope& scope, const Words& words);
Verdict AdjacentEdges(CallScope& scope, const Words& words);

Verdict Dimensions(const Words& words);
Verdict HasGrid(const Words& words);
Verdict GridShape(const Words& words);
Verdict GridRank(const Words& words);
Verdict GridCoordinates(const Words& words);
Verdict GridDirection(const Words& words);
Verdict HasGraph(const Words& words);
Verdict GraphRank(const Words& words);
Verdict HasDistributedGraph(const Words& words);

}  // namespace rankscope::probe::mpi::check
