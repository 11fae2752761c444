#include "addon/exports.h"

namespace rankscope {

void ExportReader(Napi::Env /*env*/, Napi::Object /*exports*/) {}

}  // namespace rankscope
