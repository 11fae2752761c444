#include "addon/otf2/library.h"

#include <dlfcn.h>

#include <cstdarg>
#include <stdexcept>
#include <utility>
#include <vector>

namespace rankscope::otf2 {
namespace {

void* library;
thread_local OTF2_ErrorCode first_error = OTF2_SUCCESS;

OTF2_ErrorCode RecordError(void*, const char*, uint64_t, const char*, OTF2_ErrorCode code, const char*,
                           va_list) {
  if (code > OTF2_SUCCESS && first_error == OTF2_SUCCESS) first_error = code;
  return code;
}

}  // namespace

void OpenLibrary(const std::string& file) {
  if (library != nullptr) return;
  std::vector<std::string> names = {"libotf2.so.10", "libopen-trace-format2.so.10"};
  if (!file.empty()) names = {file};
  std::string causes;
  for (const std::string& name : names) {
    void* opened = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    // This function identifies version 3, which also added parameters to other functions.
    if (opened != nullptr && dlsym(opened, "OTF2_GlobalDefWriter_WriteInterComm") != nullptr) {
      library = opened;
      OTF2(Error_RegisterCallback)(RecordError, nullptr);
      return;
    }
    causes.append(causes.empty() ? "" : "; ").append(dlerror());
  }
  throw std::runtime_error(causes);
}

void* FindFunction(const std::string& name) {
  void* function = library == nullptr ? nullptr : dlsym(library, name.c_str());
  if (function == nullptr) throw std::runtime_error("the OTF2 library has no " + name);
  return function;
}

void Check(OTF2_ErrorCode code) {
  const OTF2_ErrorCode reported = std::exchange(first_error, OTF2_SUCCESS);
  const OTF2_ErrorCode cause = reported == OTF2_SUCCESS ? code : reported;
  if (cause != OTF2_SUCCESS) throw std::runtime_error(OTF2(Error_GetDescription)(cause));
}

}  // namespace rankscope::otf2
