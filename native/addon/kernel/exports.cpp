// Builds and launches one kernel. It runs in a process that ends afterwards, so nothing is released.
#include "addon/exports.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

#include "addon/opencl/loader.h"
#include "format/oclgrind.h"

#define OPENCL(name) OpenClLoader().Find<decltype(name)>(#name)

namespace rankscope {
namespace {

struct Program {
  cl_device_id device;
  cl_context context;
  cl_program handle;
};

// Throws an error with the `call`, its `status` and the `argument` that it was about, or -1.
void Check(Napi::Env env, const char* call, cl_int status, int64_t argument = -1) {
  if (status == CL_SUCCESS) return;
  const Napi::Error error = Napi::Error::New(env, call);
  error.Value().Set("call", call);
  error.Value().Set("status", status);
  error.Value().Set("argument", argument);
  throw Napi::Error(env, error.Value());
}

cl_device_id DeviceAt(Napi::Env env, cl_uint platform, cl_uint device) {
  std::vector<cl_platform_id> platforms(platform + 1);
  Check(env, "clGetPlatformIDs", OPENCL(clGetPlatformIDs)(platform + 1, platforms.data(), nullptr));
  std::vector<cl_device_id> devices(device + 1);
  Check(env, "clGetDeviceIDs",
        OPENCL(clGetDeviceIDs)(platforms.back(), CL_DEVICE_TYPE_ALL, device + 1, devices.data(), nullptr));
  return devices.back();
}

std::string BuildLog(const Program& program) {
  auto* get_info = OPENCL(clGetProgramBuildInfo);
  size_t size = 0;
  get_info(program.handle, program.device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
  std::string log(size + 1, '\0');
  get_info(program.handle, program.device, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
  log.resize(log.find('\0'));
  return log;
}

std::vector<size_t> SizesOf(const Napi::Value& value) {
  const auto array = value.As<Napi::Array>();
  std::vector<size_t> sizes(array.Length());
  for (uint32_t i = 0; i < array.Length(); i++) {
    sizes[i] = static_cast<size_t>(array.Get(i).As<Napi::Number>().Int64Value());
  }
  return sizes;
}

// Returns the buffer that it made, if the argument is one.
cl_mem SetArgument(const Program& program, cl_kernel kernel, cl_uint index, const Napi::Object& argument) {
  const Napi::Env env = argument.Env();
  const auto set = [&](size_t size, const void* value) {
    Check(env, "clSetKernelArg", OPENCL(clSetKernelArg)(kernel, index, size, value), index);
  };
  const std::string kind = argument.Get("kind").As<Napi::String>();
  if (kind == "local") {
    set(static_cast<size_t>(argument.Get("size").As<Napi::Number>().Int64Value()), nullptr);
    return nullptr;
  }
  auto bytes = argument.Get("bytes").As<Napi::Uint8Array>();
  if (kind == "value") {
    set(bytes.ByteLength(), bytes.Data());
    return nullptr;
  }
  cl_int status = CL_SUCCESS;
  cl_mem buffer = OPENCL(clCreateBuffer)(program.context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                         bytes.ByteLength(), bytes.Data(), &status);
  Check(env, "clCreateBuffer", status, index);
  set(sizeof(cl_mem), static_cast<const void*>(&buffer));
  return buffer;
}

// launch(name, global, local, arguments, isOclgrind): returns the device time in seconds, and overwrites each
// buffer's bytes with its output. On Oclgrind it also gives each buffer its `address`.
Napi::Value Launch(const Program& program, const Napi::CallbackInfo& call) {
  const Napi::Env env = call.Env();
  const std::string name = call[0].As<Napi::String>();
  const std::vector<size_t> global = SizesOf(call[1]);
  const std::vector<size_t> local = SizesOf(call[2]);
  const auto arguments = call[3].As<Napi::Array>();

  cl_int status = CL_SUCCESS;
  cl_kernel kernel = OPENCL(clCreateKernel)(program.handle, name.c_str(), &status);
  Check(env, "clCreateKernel", status);
  // clCreateCommandQueue is deprecated in the header, but OpenCL 1.2 drivers lack its successor.
  using CreateQueue = cl_command_queue(cl_context, cl_device_id, cl_command_queue_properties, cl_int*);
  cl_command_queue queue = OpenClLoader().Find<CreateQueue>("clCreateCommandQueue")(
      program.context, program.device, CL_QUEUE_PROFILING_ENABLE, &status);
  Check(env, "clCreateCommandQueue", status);
  std::vector<cl_mem> buffers(arguments.Length());
  for (uint32_t i = 0; i < arguments.Length(); i++) {
    buffers[i] = SetArgument(program, kernel, i, arguments.Get(i).As<Napi::Object>());
  }

  cl_event event = nullptr;
  Check(env, "clEnqueueNDRangeKernel",
        OPENCL(clEnqueueNDRangeKernel)(queue, kernel, static_cast<cl_uint>(global.size()), nullptr,
                                       global.data(), local.empty() ? nullptr : local.data(), 0, nullptr,
                                       &event));
  Check(env, "clWaitForEvents", OPENCL(clWaitForEvents)(1, &event));
  for (uint32_t i = 0; i < arguments.Length(); i++) {
    if (buffers[i] == nullptr) continue;
    auto argument = arguments.Get(i).As<Napi::Object>();
    auto bytes = argument.Get("bytes").As<Napi::Uint8Array>();
    if (call[4].ToBoolean())
      argument.Set("address", Napi::BigInt::New(env, OclgrindAddressOf(buffers[i], bytes.ByteLength())));
    Check(env, "clEnqueueReadBuffer",
          OPENCL(clEnqueueReadBuffer)(queue, buffers[i], CL_TRUE, 0, bytes.ByteLength(), bytes.Data(), 0,
                                      nullptr, nullptr),
          i);
  }
  // Flushes what the kernel printed.
  (void)std::fflush(stdout);

  const auto time_of = [&](cl_profiling_info moment) {
    cl_ulong time = 0;
    Check(env, "clGetEventProfilingInfo",
          OPENCL(clGetEventProfilingInfo)(event, moment, sizeof time, &time, nullptr));
    return time;
  };
  const cl_ulong nanoseconds = time_of(CL_PROFILING_COMMAND_END) - time_of(CL_PROFILING_COMMAND_START);
  return Napi::Number::New(env, static_cast<double>(nanoseconds) / 1e9);
}

// buildProgram(platform, device, source, options): { status, log, launch }.
Napi::Value BuildProgram(const Napi::CallbackInfo& call) {
  const Napi::Env env = call.Env();
  const std::string source = call[2].As<Napi::String>();
  const std::string options = call[3].As<Napi::String>();
  const char* text = source.c_str();

  Program program{};
  cl_int status = CL_SUCCESS;
  program.device = DeviceAt(env, call[0].As<Napi::Number>(), call[1].As<Napi::Number>());
  program.context = OPENCL(clCreateContext)(nullptr, 1, &program.device, nullptr, nullptr, &status);
  Check(env, "clCreateContext", status);
  program.handle = OPENCL(clCreateProgramWithSource)(program.context, 1, &text, nullptr, &status);
  Check(env, "clCreateProgramWithSource", status);
  status = OPENCL(clBuildProgram)(program.handle, 1, &program.device, options.c_str(), nullptr, nullptr);

  Napi::Object built = Napi::Object::New(env);
  built.Set("status", status);
  built.Set("log", BuildLog(program));
  built.Set("launch", Napi::Function::New(env, [program](const Napi::CallbackInfo& launch) {
              return Launch(program, launch);
            }));
  return built;
}

// endWithParent(pid). A kernel that never ends must not outlive the editor.
void EndWithParent(const Napi::CallbackInfo& call) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != call[0].As<Napi::Number>().Int32Value()) _exit(1);
}

}  // namespace

void ExportKernel(Napi::Env env, Napi::Object exports) {
  exports.Set("buildProgram", Napi::Function::New(env, BuildProgram));
  exports.Set("endWithParent", Napi::Function::New(env, EndWithParent));
}

}  // namespace rankscope
