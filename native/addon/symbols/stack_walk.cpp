#include "addon/symbols/stack_walk.h"

#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <future>
#include <stdexcept>
#include <system_error>
#include <thread>

#include "addon/symbols/json.h"
#include "addon/symbols/live_process.h"
#include "addon/symbols/python_stacks.h"

namespace rankscope::symbols {
namespace {

using std::chrono::steady_clock;

constexpr size_t kMaxFrames = 256;
constexpr std::chrono::microseconds kPollInterval{200};
// Tells another reader that this is no debugger, and will let go in a moment.
constexpr const char* kTracerName = "rankscope-trace";

struct Frame {
  std::string module;
  std::string build_id;
  uint64_t offset;
};

struct ThreadStack {
  std::vector<Frame> frames;
  std::vector<uint64_t> addresses;
};

Frame Locate(Dwfl* dwfl, Dwarf_Addr return_address) {
  Dwfl_Module* module = dwfl_addrmodule(dwfl, return_address - 1);
  GElf_Addr bias = 0;
  if (module == nullptr || dwfl_module_getelf(module, &bias) == nullptr) return {"", "", return_address};
  const unsigned char* bits = nullptr;
  GElf_Addr unused = 0;
  const int length = dwfl_module_build_id(module, &bits, &unused);
  std::string build_id;
  for (int index = 0; index < length; ++index) {
    for (const int nibble : {bits[index] >> 4, bits[index] & 15}) build_id += "0123456789abcdef"[nibble];
  }
  return {PathOf(module), build_id, return_address - bias};
}

int CollectFrame(Dwfl_Frame* frame, void* data) {
  auto& [frames, addresses] = *static_cast<ThreadStack*>(data);
  Dwarf_Addr address = 0;
  bool interrupted = false;
  if (!dwfl_frame_pc(frame, &address, &interrupted)) return DWARF_CB_ABORT;
  addresses.push_back(address + (interrupted ? 1 : 0));
  frames.push_back(Locate(dwfl_thread_dwfl(dwfl_frame_thread(frame)), addresses.back()));
  return frames.size() == kMaxFrames ? DWARF_CB_ABORT : DWARF_CB_OK;
}

Json FramesOf(LiveProcess& process, const PythonProcess& python, const HeldThread& thread) {
  ThreadStack stack;
  process.Unwind(thread, CollectFrame, &stack);
  std::vector<Json> frames;
  frames.reserve(stack.frames.size());
  for (const Frame& frame : stack.frames) {
    frames.push_back(JsonObject()
                         .Set("module", frame.module)
                         .Set("buildId", frame.build_id)
                         .Set("offset", frame.offset)
                         .Done());
  }
  return ToJson(python.AddFrames(thread.id(), frames, stack.addresses));
}

Json Failure(const std::string& cause) { return JsonObject().Set("failure", cause).Done(); }

// What the host needs to say why the system refuses.
Json Refusal(pid_t pid) {
  const auto tracer = static_cast<pid_t>(StatusNumber(pid, "TracerPid"));
  struct stat memory {};
  stat(ProcPath(pid, "mem").c_str(), &memory);
  const std::string scope = ReadText("/proc/sys/kernel/yama/ptrace_scope");
  const Json facts = JsonObject()
                         .Set("tracerPid", int64_t{tracer})
                         .Set("tracerName", tracer == 0 ? "" : Stat(tracer).name)
                         .Set("owner", StatusNumber(pid, "Uid"))
                         .Set("user", int64_t{geteuid()})
                         .Set("dumpable", memory.st_uid == StatusNumber(pid, "Uid"))
                         .Set("yamaScope", int64_t{std::strtol(scope.c_str(), nullptr, 10)})
                         .Done();
  return JsonObject().Set("refusal", facts).Done();
}

// The reading of one process. Each step does nothing once an earlier one has failed.
class Reading {
 public:
  explicit Reading(pid_t pid) : pid_(pid) {}

  void Hold() {
    Attempt([this] {
      for (const pid_t id : NumberedEntries(ProcPath(pid_, "task"))) threads_.emplace_back(id);
    });
  }

  bool Poll() {
    bool all_still = true;
    for (HeldThread& thread : threads_) all_still = thread.Poll() && all_still;
    return all_still || result_;
  }

  Json Finish(steady_clock::time_point deadline) {
    if (!result_ && steady_clock::now() > deadline) return Failure("late");
    Attempt([this] { result_ = Unwind(); });
    return *result_;
  }

 private:
  Json Unwind() {
    LiveProcess process(pid_);
    const PythonProcess python(process.dwfl(), pid_);
    std::vector<Json> stacks;
    for (HeldThread& thread : threads_) {
      Json frames = thread.registers() ? FramesOf(process, python, thread) : Json{};
      if (frames.text.empty() || !thread.IsStill()) {
        if (thread.id() == pid_) throw std::runtime_error(thread.registers() ? "woke" : "late");
        continue;
      }
      stacks.push_back(JsonObject()
                           .Set("id", int64_t{thread.id()})
                           .Set("name", thread.stat().name)
                           .Set("state", std::string(1, thread.stat().state))
                           .Set("frames", frames)
                           .Set("cut", process.WasCut())
                           .Done());
    }
    return JsonObject().Set("threads", stacks).Done();
  }

  template <class Step>
  void Attempt(Step step) {
    if (result_) return;
    try {
      step();
    } catch (const std::system_error& failure) {
      const int error = failure.code().value();
      result_ =
          error == EPERM || error == EACCES || error == ENOSYS ? Refusal(pid_) : Failure(failure.what());
    } catch (const std::exception& failure) {
      result_ = Failure(failure.what());
    }
    if (Stat(pid_).HasEnded()) result_ = Failure("ended");
  }

  pid_t pid_;
  std::vector<HeldThread> threads_;
  std::optional<Json> result_;
};

// All are held together. If ranks were stopped in turn, the later ones would be found waiting for the
// earlier.
std::string HoldAndWalk(const std::vector<pid_t>& pids, std::chrono::milliseconds limit) {
  pthread_setname_np(pthread_self(), kTracerName);
  const auto began = steady_clock::now();
  std::vector<Reading> readings(pids.begin(), pids.end());
  for (Reading& reading : readings) reading.Hold();
  for (Reading& reading : readings) {
    while (!reading.Poll() && steady_clock::now() < began + limit / 2)
      std::this_thread::sleep_for(kPollInterval);
  }
  std::vector<Json> results;
  results.reserve(readings.size());
  for (Reading& reading : readings) results.push_back(reading.Finish(began + limit));
  return ToJson(results).text;
}

}  // namespace

// The end of the new thread lets the processes go on.
std::string WalkStacks(const std::vector<pid_t>& pids, std::chrono::milliseconds limit) {
  return std::async(std::launch::async, HoldAndWalk, pids, limit).get();
}

}  // namespace rankscope::symbols
