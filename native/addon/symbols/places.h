#pragma once

#include <string>
#include <vector>

#include "addon/symbols/module_file.h"
#include "addon/symbols/scopes.h"

namespace rankscope::symbols {

// What is not known is empty or 0.
struct Place {
  std::string file;
  uint64_t line = 0;
  std::string function;
};

// The place of an instruction, then of each call that it was inlined through. Never empty.
std::vector<Place> PlacesAt(ModuleFile& module, ScopeIndex& index, uint64_t address);

}  // namespace rankscope::symbols
