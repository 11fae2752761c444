#include "probe/opencl/profiling.h"

#include "probe/core/map.h"
#include "probe/opencl/oclgrind.h"

namespace rankscope::probe::opencl {
namespace {

constexpr size_t kMaxProperties = 16;

// What the program asked for when it made a queue to which the layer added profiling.
struct Request {
  bool listed;  // By clCreateCommandQueueWithProperties.
  size_t count;
  cl_queue_properties properties[kMaxProperties];
};

RANKSCOPE_RESET_AT_FORK Mutex mutex;
Map<Request> requests;
// The unwrapped query functions. Any loader's will do, as they go straight to the object's driver.
cl_api_clGetCommandQueueInfo real_queue_info;
cl_api_clGetEventProfilingInfo real_profiling_info;

bool FindRequest(cl_command_queue queue, Request& request) {
  const Lock lock(mutex);
  const Request* found = queue == nullptr ? nullptr : requests.Find(reinterpret_cast<uintptr_t>(queue));
  if (found != nullptr) request = *found;
  return found != nullptr;
}

// `request` is null if the layer did not change the queue's properties.
cl_command_queue Remember(cl_command_queue queue, const Request* request) {
  const auto key = reinterpret_cast<uintptr_t>(queue);
  if (key == 0) return queue;
  const Lock lock(mutex);
  requests.Erase(key);
  if (Request* entry = request == nullptr ? nullptr : requests.Insert(key)) *entry = *request;
  return queue;
}

// Oclgrind reports times for any queue, so hiding them would change the program's behaviour.
bool NeedsProfiling(cl_device_id device, cl_command_queue_properties flags) {
  if ((flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE)) != 0 || device == nullptr) return false;
  return !IsOclgrind(device);
}

cl_int GetQueueInfo(cl_command_queue queue, cl_uint query, size_t capacity, void* value, size_t* size_ret) {
  Request request{};
  const bool profiling_hidden = FindRequest(queue, request);
  if (profiling_hidden && request.listed && query == CL_QUEUE_PROPERTIES_ARRAY) {
    size_t size = 0;
    if (const cl_int status = real_queue_info(queue, query, 0, nullptr, &size)) return status;
    return ReplyToQuery(request.properties, request.count * sizeof *request.properties, capacity, value,
                        size_ret);
  }
  const cl_int status = real_queue_info(queue, query, capacity, value, size_ret);
  if (profiling_hidden && status == CL_SUCCESS && query == CL_QUEUE_PROPERTIES && value != nullptr) {
    *static_cast<cl_command_queue_properties*>(value) &=
        ~cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE};
  }
  return status;
}

cl_int GetProfilingInfo(cl_event event, cl_uint query, size_t capacity, void* value, size_t* size_ret) {
  Request request{};
  return FindRequest(GetInfoValue<cl_command_queue>(driver.clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE),
                     request)
             ? CL_PROFILING_INFO_NOT_AVAILABLE
             : real_profiling_info(event, query, capacity, value, size_ret);
}

}  // namespace

cl_command_queue CreateProfiledQueue(cl_api_clCreateCommandQueue create, cl_context context,
                                     cl_device_id device, cl_command_queue_properties flags, cl_int* error) {
  const Request request{};
  cl_command_queue queue = NeedsProfiling(device, flags)
                               ? create(context, device, flags | CL_QUEUE_PROFILING_ENABLE, error)
                               : nullptr;
  return queue != nullptr ? Remember(queue, &request)
                          : Remember(create(context, device, flags, error), nullptr);
}

cl_command_queue CreateProfiledQueue(cl_api_clCreateCommandQueueWithProperties create, cl_context context,
                                     cl_device_id device, const cl_queue_properties* properties,
                                     cl_int* error) {
  Request request{true, 0, {}};
  cl_queue_properties changed[kMaxProperties + 2] = {CL_QUEUE_PROPERTIES, 0};
  size_t length = 2;
  size_t index = 0;
  for (; properties != nullptr && properties[index] != 0 && index + 2 < kMaxProperties; index += 2) {
    const size_t at = properties[index] == CL_QUEUE_PROPERTIES ? 0 : (length += 2) - 2;
    changed[at] = request.properties[index] = properties[index];
    changed[at + 1] = request.properties[index + 1] = properties[index + 1];
  }
  request.count = properties == nullptr ? 0 : index + 1;
  const bool whole = properties == nullptr || properties[index] == 0;
  cl_command_queue queue = nullptr;
  if (whole && NeedsProfiling(device, changed[1])) {
    changed[1] |= CL_QUEUE_PROFILING_ENABLE;
    queue = create(context, device, changed, error);
  }
  return queue != nullptr ? Remember(queue, &request)
                          : Remember(create(context, device, properties, error), nullptr);
}

void HideProfiling(int loader) {
  if (loader == 0) {
    real_queue_info = driver.clGetCommandQueueInfo;
    real_profiling_info = driver.clGetEventProfilingInfo;
  }
  targets[loader].clGetCommandQueueInfo = GetQueueInfo;
  targets[loader].clGetEventProfilingInfo = GetProfilingInfo;
}

DeviceTimes TimesOf(cl_event event) {
  const auto between = [](cl_ulong from, cl_ulong to) {
    return from == 0 || to < from ? -1 : static_cast<int64_t>(to - from);
  };
  const auto queued = GetInfoValue<cl_ulong>(real_profiling_info, event, CL_PROFILING_COMMAND_QUEUED);
  const auto start = GetInfoValue<cl_ulong>(real_profiling_info, event, CL_PROFILING_COMMAND_START);
  const auto end = GetInfoValue<cl_ulong>(real_profiling_info, event, CL_PROFILING_COMMAND_END);
  return {between(queued, start), between(start, end)};
}

}  // namespace rankscope::probe::opencl
