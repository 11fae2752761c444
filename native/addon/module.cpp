#include "addon/exports.h"

namespace {

Napi::Object Initialize(Napi::Env env, Napi::Object exports) {
  rankscope::ExportLaunch(env, exports);
  rankscope::ExportReader(env, exports);
  rankscope::ExportScreens(env, exports);
  rankscope::ExportOpenCl(env, exports);
  rankscope::ExportBulk(env, exports);
  rankscope::ExportKernel(env, exports);
  rankscope::ExportLibraries(env, exports);
  rankscope::ExportNodes(env, exports);
  return exports;
}

}  // namespace

NODE_API_MODULE(rankscope, Initialize)
