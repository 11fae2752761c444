#pragma once

#include <otf2/otf2.h>

#include <string>

namespace rankscope::otf2 {

// The OTF2 library is opened on demand: most machines lack it, and Debian gives it a name of its own.
// Throws if there is none of version 3. `file` replaces the usual names unless it is empty.
void OpenLibrary(const std::string& file);
void* FindFunction(const std::string& name);

// Throws the first error that the library has reported on this thread. It reports some write failures only
// through its error callback.
void Check(OTF2_ErrorCode code = OTF2_SUCCESS);

template <class Handle>
Handle* Checked(Handle* handle) {
  Check(handle == nullptr ? OTF2_ERROR_INVALID : OTF2_SUCCESS);
  return handle;
}

}  // namespace rankscope::otf2

#define OTF2(name) reinterpret_cast<decltype(&OTF2_##name)>(rankscope::otf2::FindFunction("OTF2_" #name))
