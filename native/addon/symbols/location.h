#pragma once

#include <vector>

#include "addon/symbols/die.h"

namespace rankscope::symbols {

// Where an address starts from, if not from the register with that DWARF number.
inline constexpr int64_t kFromFrame = -1;  // The canonical frame address.
inline constexpr int64_t kFromModule = -2;

// Start at `from` and add the first step; for each further step, load a word and add the step.
struct Route {
  int64_t from;
  std::vector<int64_t> steps;
};

// A part of a variable. Optimised code keeps the members of a struct in different places.
struct Piece {
  Route route;
  // The route gives the piece's value, not its address.
  bool is_value;
  uint64_t offset;
  // Empty if the piece is the whole variable.
  std::optional<uint64_t> size;
};

// The pieces of a DW_AT_location or DW_AT_frame_base that are simple enough to be a route.
std::vector<Piece> PiecesAt(Dwarf_Die die, unsigned name, uint64_t address,
                            const std::optional<Route>& frame_base);

}  // namespace rankscope::symbols
