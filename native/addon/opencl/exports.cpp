#include "addon/exports.h"

namespace rankscope {

void ExportOpenCl(Napi::Env /*env*/, Napi::Object /*exports*/) {}

}  // namespace rankscope
