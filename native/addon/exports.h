#pragma once

#include <napi.h>

namespace rankscope {

void ExportLaunch(Napi::Env env, Napi::Object exports);
void ExportReader(Napi::Env env, Napi::Object exports);
void ExportScreens(Napi::Env env, Napi::Object exports);
void ExportOpenCl(Napi::Env env, Napi::Object exports);
void ExportBulk(Napi::Env env, Napi::Object exports);
void ExportKernel(Napi::Env env, Napi::Object exports);
void ExportLibraries(Napi::Env env, Napi::Object exports);
void ExportNodes(Napi::Env env, Napi::Object exports);

}  // namespace rankscope
