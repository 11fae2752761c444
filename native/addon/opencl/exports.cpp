#include "addon/exports.h"

#include <cstdint>
#include <string>
#include <vector>

#include "addon/opencl/loader.h"
#include "probe/opencl/loaders.h"

namespace rankscope {
namespace {

// The raw result of each query, or null if the driver rejects it.
template <class Handle, class GetInfo>
Napi::Array QueryAll(const Napi::Array& queries, GetInfo get_info, Handle handle) {
  const Napi::Env env = queries.Env();
  Napi::Array answers = Napi::Array::New(env, queries.Length());
  for (uint32_t i = 0; i < queries.Length(); i++) {
    const cl_uint query = queries.Get(i).As<Napi::Number>().Uint32Value();
    size_t size = 0;
    answers.Set(i, env.Null());
    if (get_info(handle, query, 0, nullptr, &size) != CL_SUCCESS) continue;
    Napi::Uint8Array bytes = Napi::Uint8Array::New(env, size);
    if (size == 0 || get_info(handle, query, size, bytes.Data(), nullptr) == CL_SUCCESS) {
      answers.Set(i, bytes);
    }
  }
  return answers;
}

template <class Handle, class GetIds>
std::vector<Handle> ListHandles(GetIds get_ids) {
  cl_uint count = 0;
  if (get_ids(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Handle> handles(count);
  if (get_ids(count, handles.data(), nullptr) != CL_SUCCESS) return {};
  return handles;
}

Napi::Array DescribeDevices(const OpenClLoader& loader, cl_platform_id platform, const Napi::Array& queries) {
  auto* get_ids = loader.Find<decltype(clGetDeviceIDs)>("clGetDeviceIDs");
  auto* get_info = loader.Find<decltype(clGetDeviceInfo)>("clGetDeviceInfo");
  Napi::Array devices = Napi::Array::New(queries.Env());
  const auto of_platform = [&](auto... rest) { return get_ids(platform, CL_DEVICE_TYPE_ALL, rest...); };
  for (cl_device_id device : ListHandles<cl_device_id>(of_platform)) {
    devices.Set(devices.Length(), QueryAll(queries, get_info, device));
  }
  return devices;
}

// Whether a job's calls would be recorded: the probe redirects a loader, or it has taken the layer.
bool IsObservable(const std::string& loader, const std::string& layer) {
  bool is_observable = false;
  probe::ForEachModule([&](const probe::LoadedModule& module) {
    if (module.path() == loader) is_observable = probe::opencl::IsLoader(module);
  });
  return is_observable || dlopen(layer.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr;
}

// surveyOpenCl(platformQueries, deviceQueries, layerPath). It loads every driver into this process.
Napi::Value Survey(const Napi::CallbackInfo& call) {
  const Napi::Env env = call.Env();
  const OpenClLoader loader;
  auto* get_ids = loader.Find<decltype(clGetPlatformIDs)>("clGetPlatformIDs");
  auto* get_info = loader.Find<decltype(clGetPlatformInfo)>("clGetPlatformInfo");

  Napi::Array platforms = Napi::Array::New(env);
  for (cl_platform_id handle : ListHandles<cl_platform_id>(get_ids)) {
    Napi::Object platform = Napi::Object::New(env);
    platform.Set("answers", QueryAll(call[0].As<Napi::Array>(), get_info, handle));
    platform.Set("devices", DescribeDevices(loader, handle, call[1].As<Napi::Array>()));
    platforms.Set(platforms.Length(), platform);
  }

  const std::string layer = call[2].As<Napi::String>();
  Napi::Object survey = Napi::Object::New(env);
  survey.Set("loader", loader.Path());
  survey.Set("observable", IsObservable(loader.Path(), layer));
  survey.Set("platforms", platforms);
  return survey;
}

}  // namespace

void ExportOpenCl(Napi::Env env, Napi::Object exports) {
  exports.Set("surveyOpenCl", Napi::Function::New(env, Survey));
}

}  // namespace rankscope
