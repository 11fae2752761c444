#include "probe/opencl/oclgrind.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <type_traits>

#include "format/settings.h"

namespace rankscope::probe::opencl {
namespace {

constexpr const char* kLogVariable = "OCLGRIND_LOG";

RANKSCOPE_RESET_AT_FORK Mutex mutex;
RANKSCOPE_RESET_AT_FORK bool has_log;
int log_file;
// Oclgrind falls silent for good after 1,000 reports, unless this count is set back.
unsigned* reports_counted;

// Oclgrind 21.10 exports its OpenCL 2.0 functions under the loader's names. Its dispatch table is then bound
// to the loader's, which call it again without end.
void BindToItself(void* library) {
  const auto list = reinterpret_cast<cl_api_clGetPlatformIDs>(dlsym(library, "clIcdGetPlatformIDsKHR"));
  cl_platform_id platform = nullptr;
  if (list == nullptr || list(1, &platform, nullptr) != CL_SUCCESS) return;
  cl_icd_dispatch& table = **reinterpret_cast<cl_icd_dispatch**>(platform);
#define RANKSCOPE_OPENCL_FUNCTION(name, role) \
  if (void* own = dlsym(library, #name)) reinterpret_cast<void*&>(table.name) = own;
#include "probe/opencl/functions.def"
#undef RANKSCOPE_OPENCL_FUNCTION
}

// Oclgrind opens its log when it makes a context. The variable is set only for that long, since the path
// means another file in any other process.
template <auto kSlot, class Create = std::remove_reference_t<decltype(cl_icd_dispatch{}.*kSlot)>>
struct WithLog;

template <auto kSlot, class... Arguments>
struct WithLog<kSlot, cl_context (*)(Arguments...)> {
  static inline cl_context (*create)(Arguments...);

  static void Install(int loader) {
    if (loader == 0) create = driver.*kSlot;
    targets[loader].*kSlot = Create;
  }

  static cl_context Create(Arguments... arguments) {
    const Lock lock(mutex);
    if (!has_log) has_log = (log_file = memfd_create("oclgrind", MFD_CLOEXEC)) >= 0;
    char path[32];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", log_file);
    if (has_log) setenv(kLogVariable, path, 1);
    cl_context context = create(arguments...);
    unsetenv(kLogVariable);
    return context;
  }
};

}  // namespace

void LoadOclgrind(const cl_icd_dispatch& loader) {
  cl_uint platforms = 0;
  if (Setting("RANKSCOPE_OCLGRIND") != nullptr) loader.clGetPlatformIDs(0, nullptr, &platforms);
}

void SetUpOclgrind(int loader) {
  const char* path = Setting("RANKSCOPE_OCLGRIND");
  void* library = path == nullptr ? nullptr : dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
  checks_kernels = path != nullptr;
  if (library == nullptr) return;
  BindToItself(library);
  reports_counted = static_cast<unsigned*>(dlsym(library, "_ZN8oclgrind6Logger11m_numErrorsE"));
  WithLog<&cl_icd_dispatch::clCreateContext>::Install(loader);
  WithLog<&cl_icd_dispatch::clCreateContextFromType>::Install(loader);
}

bool IsOclgrind(cl_device_id device) {
  const InfoList<char> name(driver.clGetDeviceInfo, device, CL_DEVICE_NAME);
  return name.size() > 0 && strstr(name.begin(), "Oclgrind") != nullptr;
}

char* TakeOclgrindLog() {
  const Lock lock(mutex);
  // Each context writes on at its own offset, so an emptied log fills again behind a hole.
  const off_t begin = has_log ? lseek(log_file, 0, SEEK_DATA) : -1;
  if (begin < 0) return nullptr;
  const auto size = static_cast<size_t>(lseek(log_file, 0, SEEK_END) - begin);
  char* text = Allocate<char>(size + 1);
  const ssize_t length = text == nullptr ? 0 : pread(log_file, text, size, begin);
  size_t kept = 0;
  for (ssize_t index = 0; index < length; ++index) {
    if (text[index] != '\0') text[kept++] = text[index];
  }
  if (text != nullptr) text[kept] = '\0';
  if (ftruncate(log_file, 0) == 0 && reports_counted != nullptr) *reports_counted = 0;
  return text;
}

}  // namespace rankscope::probe::opencl
