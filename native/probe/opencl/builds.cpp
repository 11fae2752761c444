#include "probe/opencl/builds.h"

#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <initializer_list>

#include "probe/opencl/objects.h"
#include "probe/opencl/oclgrind.h"

namespace rankscope::probe::opencl {
namespace {

constexpr size_t kMaxSourceBytes = 1 << 20;
constexpr size_t kMaxLogBytes = 64 << 10;
constexpr size_t kMaxFiles = 500;
constexpr size_t kMinFileBytes = 16;
// Where to look for sources: the working folder, the executable's, and its parent (for a build folder).
constexpr const char* kFolders[] = {".", "", "/.."};

int64_t CountLines(const char* text, size_t length) {
  int64_t lines = 0;
  for (size_t index = 0; index < length; ++index) lines += text[index] == '\n' ? 1 : 0;
  return lines;
}

void AddFileIfPart(MetadataRecord& metadata, const char* path, const InfoList<char>& source, char* text) {
  const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return;
  const ssize_t length = read(file, text, source.size());
  close(file);
  if (length < static_cast<ssize_t>(kMinFileBytes)) return;
  const auto* start = static_cast<const char*>(memmem(source.begin(), source.size(), text, length));
  char absolute[PATH_MAX];
  if (start == nullptr || realpath(path, absolute) == nullptr) return;
  metadata.BeginObject(nullptr).Text("path", absolute);
  metadata.Number("firstLine", 1 + CountLines(source.begin(), start - source.begin()));
  metadata.Number("lines", 1 + CountLines(text, length - 1)).EndObject();
}

// Finds the files that make up a program's source. The driver gets only text, so this must be done now, on
// the job's machine.
void AddSourceFiles(MetadataRecord& metadata, cl_program program) {
  const InfoList<char> source(driver.clGetProgramInfo, program, CL_PROGRAM_SOURCE);
  char* text = source.size() < kMinFileBytes ? nullptr : Allocate<char>(source.size());
  if (text == nullptr) return;
  char home[PATH_MAX] = {};
  char* slash = readlink("/proc/self/exe", home, sizeof home - 1) > 0 ? strrchr(home, '/') : nullptr;
  if (slash != nullptr) *slash = '\0';
  metadata.BeginList("files");
  for (const char* folder : kFolders) {
    for (const char* names : {"*.cl", "*/*.cl"}) {
      char pattern[PATH_MAX + 16];
      (void)snprintf(pattern, sizeof pattern, "%s%s/%s", *folder == '.' ? "" : home, folder, names);
      glob_t found{};
      if (glob(pattern, 0, nullptr, &found) == 0) {
        for (size_t index = 0; index < Min(found.gl_pathc, kMaxFiles); ++index) {
          AddFileIfPart(metadata, found.gl_pathv[index], source, text);
        }
      }
      globfree(&found);
    }
  }
  metadata.EndList();
  free(text);
}

// Adds the build log of the first device whose build has this `status`.
void AddLog(MetadataRecord& metadata, cl_program program, cl_build_status status) {
  for (cl_device_id device : InfoList<cl_device_id>(driver.clGetProgramInfo, program, CL_PROGRAM_DEVICES)) {
    const auto get_info = [device](cl_program of, auto... rest) {
      return driver.clGetProgramBuildInfo(of, device, rest...);
    };
    const InfoList<char> log(get_info, program, CL_PROGRAM_BUILD_LOG);
    if (log.size() <= 1 ||
        GetInfoValue<cl_build_status>(get_info, program, CL_PROGRAM_BUILD_STATUS) != status)
      continue;
    metadata.Text("log", log.begin(), strnlen(log.begin(), kMaxLogBytes));
    return;
  }
}

}  // namespace

void NoteSource(cl_program program) {
  const InfoList<char> source(driver.clGetProgramInfo, program, CL_PROGRAM_SOURCE);
  if (source.size() == 0 || source.size() > kMaxSourceBytes || !HasRoomForMinorMetadata("OpenCL sources"))
    return;
  MetadataRecord("opencl.source")
      .Number("id", static_cast<int64_t>(IdOf(program)))
      .Text("text", source.begin())
      .Write();
}

void NoteBuildBegan(cl_program program, const char* options, uint32_t site) {
  const auto id = static_cast<int64_t>(IdOf(program));
  if (id == 0 || !HasRoomForMetadata("OpenCL builds")) return;
  SetBuilding(program, true);
  MetadataRecord metadata("opencl.build");
  metadata.Number("id", id).Number("status", CL_BUILD_IN_PROGRESS).Number("site", site);
  metadata.Text("options", options == nullptr ? "" : options).Write();
}

void NoteBuildEnded(cl_program program, cl_build_status status, uint32_t site) {
  if (!SetBuilding(program, false)) return;
  MetadataRecord metadata("opencl.build");
  metadata.Number("id", static_cast<int64_t>(IdOf(program))).Number("status", status).Number("site", site);
  AddLog(metadata, program, status);
  if (status == CL_BUILD_ERROR || checks_kernels) AddSourceFiles(metadata, program);
  metadata.Write();
}

}  // namespace rankscope::probe::opencl
