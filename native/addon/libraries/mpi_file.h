#pragma once

#include <string>

namespace rankscope::libraries {

// What a file is to MPI. The last three are MPI libraries, by what they are made from.
enum class MpiPart { kUnreadable, kNone, kBinding, kOpenMpi, kMpich, kOther };

// Goes by the file's exports, and reads only a few hundred bytes of it.
MpiPart MpiPartOf(const std::string& path);

}  // namespace rankscope::libraries
