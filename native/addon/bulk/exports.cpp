#include "addon/exports.h"

namespace rankscope {

void ExportBulk(Napi::Env /*env*/, Napi::Object /*exports*/) {}

}  // namespace rankscope
