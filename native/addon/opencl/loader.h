#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>
#include <link.h>

#include <stdexcept>
#include <string>

namespace rankscope {

// The machine's ICD loader. It is opened on demand, so that the addon loads on a machine without one, and
// never closed, because drivers keep threads running.
class OpenClLoader {
 public:
  OpenClLoader() : library_(dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL)) {
    if (library_ == nullptr) throw std::runtime_error(dlerror());
  }

  template <class Function>
  Function* Find(const char* name) const {
    void* function = dlsym(library_, name);
    if (function == nullptr) throw std::runtime_error(std::string("libOpenCL.so.1 has no ") + name);
    return reinterpret_cast<Function*>(function);
  }

  [[nodiscard]] std::string Path() const {
    const link_map* link = nullptr;
    return dlinfo(library_, RTLD_DI_LINKMAP, static_cast<void*>(&link)) == 0 ? link->l_name : "";
  }

 private:
  void* library_;
};

}  // namespace rankscope
