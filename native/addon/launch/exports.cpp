#include "addon/exports.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>

#include <climits>
#include <cstdlib>

#include "addon/background.h"
#include "addon/launch/host_crash.h"
#include "addon/launch/keyboard.h"
#include "addon/launch/restart.h"
#include "addon/launch/spawn.h"

namespace rankscope {
namespace {

using launch::Checked;
using launch::Descriptor;

int IntegerOf(const Napi::Value& value) { return value.As<Napi::Number>().Int32Value(); }

std::vector<std::string> StringsOf(const Napi::Value& value) {
  const auto array = value.As<Napi::Array>();
  std::vector<std::string> strings(array.Length());
  for (uint32_t index = 0; index < strings.size(); ++index) strings[index] = array.Get(index).ToString();
  return strings;
}

Napi::Value SpawnSupervisor(const Napi::CallbackInfo& call) {
  const auto options = call[0].As<Napi::Object>();
  const Napi::Value terminal = options.Get("terminal");
  launch::Supervisor supervisor = launch::SpawnSupervisor({
      StringsOf(options.Get("supervisor")),
      options.Get("cwd").ToString(),
      StringsOf(options.Get("command")),
      StringsOf(options.Get("environment")),
      IntegerOf(options.Get("lock")),
      terminal.IsNumber() ? std::optional(IntegerOf(terminal)) : std::nullopt,
  });
  launch::NoteSupervisor(supervisor.pid);
  auto result = Napi::Object::New(call.Env());
  result.Set("pid", supervisor.pid);
  result.Set("control", supervisor.control.Release());
  return result;
}

Napi::Value ReapSupervisor(const Napi::CallbackInfo& call) {
  return InBackground(
      call.Env(),
      [pid = IntegerOf(call[0])] {
        launch::ReapSupervisor(pid);
        return pid;
      },
      [](Napi::Env env, auto /*pid*/) { return env.Undefined(); });
}

Napi::Value OpenTerminal(const Napi::CallbackInfo& call) {
  constexpr int kFlags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  Descriptor host(Checked(posix_openpt(kFlags | O_NONBLOCK), "posix_openpt"));
  Checked(unlockpt(host.Get()), "unlockpt");
  std::string name(PATH_MAX, '\0');
  Checked(-ptsname_r(host.Get(), name.data(), name.size()), "ptsname");
  Descriptor job(Checked(open(name.c_str(), kFlags), name.c_str()));
  termios settings{};
  Checked(tcgetattr(job.Get(), &settings), "tcgetattr");
  settings.c_iflag |= IUTF8;
  // No shell would resume the job after Ctrl-Z.
  settings.c_cc[VSUSP] = _POSIX_VDISABLE;
  Checked(tcsetattr(job.Get(), TCSANOW, &settings), "tcsetattr");
  auto result = Napi::Object::New(call.Env());
  result.Set("host", host.Release());
  result.Set("job", job.Release());
  return result;
}

void ResizeTerminal(const Napi::CallbackInfo& call) {
  winsize size{};
  size.ws_col = static_cast<uint16_t>(IntegerOf(call[1]));
  size.ws_row = static_cast<uint16_t>(IntegerOf(call[2]));
  Checked(ioctl(IntegerOf(call[0]), TIOCSWINSZ, &size), "TIOCSWINSZ");
}

struct flock WholeFileWriteLock() {
  struct flock lock {};
  lock.l_type = F_WRLCK;
  lock.l_whence = SEEK_SET;
  return lock;
}

// The lock belongs to the open file, so it lasts until both the host and the supervisor have closed it.
void LockJob(const Napi::CallbackInfo& call) {
  struct flock lock = WholeFileWriteLock();
  Checked(fcntl(IntegerOf(call[0]), F_OFD_SETLK, &lock), "lock");
}

Napi::Value IsJobLocked(const Napi::CallbackInfo& call) {
  struct flock lock = WholeFileWriteLock();
  Checked(fcntl(IntegerOf(call[0]), F_OFD_GETLK, &lock), "lock");
  return Napi::Boolean::New(call.Env(), lock.l_type != F_UNLCK);
}

void WatchSender(const Napi::CallbackInfo& call) { launch::WatchSender(IntegerOf(call[0])); }

Napi::Value CameFromKeyboard(const Napi::CallbackInfo& call) {
  return Napi::Boolean::New(call.Env(), launch::CameFromKeyboard(IntegerOf(call[0])));
}

void RestartIfMemoryLimited(const Napi::CallbackInfo& call) {
  launch::RestartIfMemoryLimited(call[0].ToString(), StringsOf(call[1]));
}

void WaitForJobOnCrash(const Napi::CallbackInfo& call) {
  launch::WaitForJobOnCrash(call[0].As<Napi::Number>().DoubleValue(), IntegerOf(call[1]));
}

void SetExitCodeOnCrash(const Napi::CallbackInfo& call) { launch::SetExitCodeOnCrash(IntegerOf(call[0])); }

}  // namespace

void ExportLaunch(Napi::Env env, Napi::Object exports) {
  auto launch = Napi::Object::New(env);
  launch.Set("spawnSupervisor", Napi::Function::New(env, SpawnSupervisor));
  launch.Set("reapSupervisor", Napi::Function::New(env, ReapSupervisor));
  launch.Set("openTerminal", Napi::Function::New(env, OpenTerminal));
  launch.Set("resizeTerminal", Napi::Function::New(env, ResizeTerminal));
  launch.Set("lockJob", Napi::Function::New(env, LockJob));
  launch.Set("isJobLocked", Napi::Function::New(env, IsJobLocked));
  launch.Set("watchSender", Napi::Function::New(env, WatchSender));
  launch.Set("cameFromKeyboard", Napi::Function::New(env, CameFromKeyboard));
  launch.Set("restartIfMemoryLimited", Napi::Function::New(env, RestartIfMemoryLimited));
  launch.Set("waitForJobOnCrash", Napi::Function::New(env, WaitForJobOnCrash));
  launch.Set("setExitCodeOnCrash", Napi::Function::New(env, SetExitCodeOnCrash));
  exports.Set("launch", launch);
}

}  // namespace rankscope
