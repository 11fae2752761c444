#include "addon/exports.h"

#include "addon/libraries/mpi_file.h"

namespace rankscope {
namespace {

Napi::Value MpiPartOf(const Napi::CallbackInfo& call) {
  constexpr const char* kNames[] = {"unreadable", "none", "binding", "openmpi", "mpich", "other"};
  return Napi::String::New(call.Env(), kNames[static_cast<int>(libraries::MpiPartOf(call[0].ToString()))]);
}

}  // namespace

void ExportLibraries(Napi::Env env, Napi::Object exports) {
  exports.Set("mpiPartOf", Napi::Function::New(env, MpiPartOf));
}

}  // namespace rankscope
