#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

#include "probe/core/basics.h"

namespace rankscope::probe::opencl {

// A process may hold more than one loader, as when a Python wheel brings its own.
constexpr int kMaxLoaders = 3;

// The dispatch table that each loader's calls are forwarded to: the next layer, or the loader itself.
inline cl_icd_dispatch targets[kMaxLoaders];

// For the layer's own queries, which are not counted. Any loader can reach any driver's objects.
inline constexpr const cl_icd_dispatch& driver = targets[0];

// The result of a clGet…Info query, or zero if the query fails.
template <class T, class GetInfo, class Handle>
T GetInfoValue(GetInfo get_info, Handle handle, cl_uint query) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): some answers are handles.
  return get_info(handle, query, sizeof(T), &value, nullptr) == CL_SUCCESS ? value : T{};
}

// The variable-length result of a query, followed by a zero.
template <class T>
class InfoList {
 public:
  template <class GetInfo, class Handle>
  InfoList(GetInfo get_info, Handle handle, cl_uint query) {
    constexpr size_t kItem = sizeof(T);  // NOLINT(bugprone-sizeof-expression)
    size_t bytes = 0;
    if (get_info(handle, query, 0, nullptr, &bytes) != CL_SUCCESS || bytes == 0) return;
    items_ = Allocate<T>(bytes / kItem + 1);
    if (items_ != nullptr &&
        get_info(handle, query, bytes, static_cast<void*>(items_), nullptr) == CL_SUCCESS) {
      size_ = bytes / kItem;
    }
  }
  ~InfoList() { free(static_cast<void*>(items_)); }
  InfoList(const InfoList&) = delete;
  InfoList& operator=(const InfoList&) = delete;

  const T* begin() const { return items_; }
  const T* end() const { return items_ + size_; }
  size_t size() const { return size_; }

 private:
  T* items_ = nullptr;
  size_t size_ = 0;
};

// Replies to a clGet…Info query in the driver's place.
inline cl_int ReplyToQuery(const void* answer, size_t size, size_t capacity, void* value, size_t* size_ret) {
  if (value != nullptr && capacity < size) return CL_INVALID_VALUE;
  if (value != nullptr) memcpy(value, answer, size);
  if (size_ret != nullptr) *size_ret = size;
  return CL_SUCCESS;
}

}  // namespace rankscope::probe::opencl
