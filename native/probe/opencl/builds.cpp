#include "probe/opencl/builds.h"

#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <initializer_list>

#include "probe/opencl/objects.h"

namespace rankscope::probe::opencl {
namespace {

constexpr size_t kLongestSource = 1 << 20;
constexpr size_t kLongestLog = 64 << 10;
constexpr size_t kMostFiles = 500;
constexpr size_t kShortestFile = 16;
// The working folder, the program's, and the one above that, where the sources of a build folder are.
constexpr const char* kFolders[] = {".", "", "/.."};

int64_t CountLines(const char* text, size_t length) {
  int64_t lines = 0;
  for (size_t index = 0; index < length; ++index) lines += text[index] == '\n' ? 1 : 0;
  return lines;
}

void AddFileIfPart(Fact& fact, const char* path, const List<char>& source, char* text) {
  const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return;
  const ssize_t length = read(file, text, source.size());
  close(file);
  if (length < static_cast<ssize_t>(kShortestFile)) return;
  const auto* start = static_cast<const char*>(memmem(source.begin(), source.size(), text, length));
  char absolute[PATH_MAX];
  if (start == nullptr || realpath(path, absolute) == nullptr) return;
  fact.BeginObject(nullptr).Text("path", absolute);
  fact.Number("firstLine", 1 + CountLines(source.begin(), start - source.begin()));
  fact.Number("lines", 1 + CountLines(text, length - 1)).EndObject();
}

// The driver gets text, not files. Only now and on this machine can the files that it came from be told.
void AddSourceFiles(Fact& fact, cl_program program) {
  const List<char> source(driver.clGetProgramInfo, program, CL_PROGRAM_SOURCE);
  char* text = source.size() < kShortestFile ? nullptr : Allocate<char>(source.size());
  if (text == nullptr) return;
  char home[PATH_MAX] = {};
  char* slash = readlink("/proc/self/exe", home, sizeof home - 1) > 0 ? strrchr(home, '/') : nullptr;
  if (slash != nullptr) *slash = '\0';
  fact.BeginList("files");
  for (const char* folder : kFolders) {
    for (const char* names : {"*.cl", "*/*.cl"}) {
      char pattern[PATH_MAX + 16];
      (void)snprintf(pattern, sizeof pattern, "%s%s/%s", *folder == '.' ? "" : home, folder, names);
      glob_t found{};
      if (glob(pattern, 0, nullptr, &found) == 0) {
        for (size_t index = 0; index < Min(found.gl_pathc, kMostFiles); ++index) {
          AddFileIfPart(fact, found.gl_pathv[index], source, text);
        }
      }
      globfree(&found);
    }
  }
  fact.EndList();
  free(text);
}

// That of the first device on which the build came to `status`.
void AddLog(Fact& fact, cl_program program, cl_build_status status) {
  for (cl_device_id device : List<cl_device_id>(driver.clGetProgramInfo, program, CL_PROGRAM_DEVICES)) {
    const auto get_info = [device](cl_program of, auto... rest) {
      return driver.clGetProgramBuildInfo(of, device, rest...);
    };
    const List<char> log(get_info, program, CL_PROGRAM_BUILD_LOG);
    if (log.size() <= 1 || Ask<cl_build_status>(get_info, program, CL_PROGRAM_BUILD_STATUS) != status)
      continue;
    fact.Text("log", log.begin(), strnlen(log.begin(), kLongestLog));
    return;
  }
}

}  // namespace

void NoteSource(cl_program program) {
  const List<char> source(driver.clGetProgramInfo, program, CL_PROGRAM_SOURCE);
  if (source.size() == 0 || source.size() > kLongestSource || !HasRoomForMinorFacts("OpenCL sources")) return;
  Fact("opencl.source")
      .Number("id", static_cast<int64_t>(IdOf(program)))
      .Text("text", source.begin())
      .Write();
}

void NoteBuildBegan(cl_program program, const char* options, uint32_t site) {
  const auto id = static_cast<int64_t>(IdOf(program));
  if (id == 0 || !HasRoomForFacts("OpenCL builds")) return;
  SetBuilding(program, true);
  Fact fact("opencl.build");
  fact.Number("id", id).Number("status", CL_BUILD_IN_PROGRESS).Number("site", site);
  fact.Text("options", options == nullptr ? "" : options).Write();
}

void NoteBuildEnded(cl_program program, cl_build_status status, uint32_t site) {
  if (!SetBuilding(program, false)) return;
  Fact fact("opencl.build");
  fact.Number("id", static_cast<int64_t>(IdOf(program))).Number("status", status).Number("site", site);
  AddLog(fact, program, status);
  if (status == CL_BUILD_ERROR) AddSourceFiles(fact, program);
  fact.Write();
}

}  // namespace rankscope::probe::opencl
