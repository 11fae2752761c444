#include "addon/exports.h"

namespace rankscope {

void ExportLaunch(Napi::Env /*env*/, Napi::Object /*exports*/) {}

}  // namespace rankscope
