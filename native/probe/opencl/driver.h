#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

namespace rankscope::probe::opencl {

// A process may hold more than one loader, as when a Python wheel brings its own.
constexpr int kMostLoaders = 2;

// Where each loader's calls go on to: the next layer, or the loader itself.
inline cl_icd_dispatch targets[kMostLoaders];

// For the layer's own queries, which are not counted. Any loader can reach any driver's objects.
inline constexpr const cl_icd_dispatch& driver = targets[0];

// The answer to a clGet…Info query, or zero if the driver refuses it.
template <class T, class GetInfo, class Handle>
T Ask(GetInfo get_info, Handle handle, cl_uint query) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): some answers are handles.
  return get_info(handle, query, sizeof(T), &value, nullptr) == CL_SUCCESS ? value : T{};
}

}  // namespace rankscope::probe::opencl
