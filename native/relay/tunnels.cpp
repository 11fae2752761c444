#include "relay/tunnels.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <sstream>
#include <vector>

namespace rankscope::relay {
namespace {

Descriptor OpenBarrierSocket() {
  unlink(format::kBarrierSocket);
  Descriptor barrier = LocalSocket(format::kBarrierSocket, true);
  Checked(listen(barrier.Get(), SOMAXCONN), "listen");
  Checked(fcntl(barrier.Get(), F_SETFL, O_NONBLOCK), "fcntl");
  return barrier;
}

template <class Work>
void InChild(Work work) {
  if (fork() != 0) return;
  int status = EXIT_SUCCESS;
  try {
    work();
  } catch (const std::exception&) {
    status = EXIT_FAILURE;
  }
  // The tunnel counts as open until its program has ended.
  while (wait(nullptr) > 0) continue;
  _exit(status);
}

// Finds a program on PATH, since the host must learn of a missing one before it gets the connection. Empty if
// not found.
std::string Locate(const std::string& program) {
  if (program.find('/') != std::string::npos) return access(program.c_str(), X_OK) == 0 ? program : "";
  const char* search_path = getenv("PATH");
  std::istringstream folders(search_path == nullptr ? "/usr/bin:/bin" : search_path);
  for (std::string file; std::getline(folders, file, ':');) {
    if (access(file.append("/").append(program).c_str(), X_OK) == 0) return file;
  }
  return "";
}

// The host may not be listening yet when a job's first rank reaches the start barrier.
TlsStream DialWithRetries(const format::Hello& hello) {
  constexpr int kTries = 50;
  for (int tries = 1;; ++tries) {
    try {
      return Dial(hello);
    } catch (const std::system_error& failure) {
      if (tries == kTries || failure.code() != std::errc::connection_refused) throw;
      poll(nullptr, 0, 100);
    }
  }
}

// Copies both ways until either end closes. It never blocks writing to `local`, which may itself be blocked
// writing.
void Pump(const Descriptor& local, TlsStream& host) {
  std::array<char, 16384> inward{};
  std::array<char, 16384> outward{};
  for (std::string_view unwritten;;) {
    const bool wants_more = unwritten.empty();
    const bool has_more = wants_more && host.HasUnread();
    std::array<pollfd, 2> ends{{{local.Get(), static_cast<short>(wants_more ? POLLIN : POLLIN | POLLOUT), 0},
                                {wants_more ? host.socket() : -1, POLLIN, 0}}};
    Checked(TEMP_FAILURE_RETRY(poll(ends.data(), ends.size(), has_more ? 0 : -1)), "poll");
    if ((ends[0].revents & ~POLLOUT) != 0) {
      const ssize_t count = read(local.Get(), outward.data(), outward.size());
      if (count <= 0) return;
      host.Send({outward.data(), static_cast<size_t>(count)});
    }
    if (has_more || ends[1].revents != 0)
      unwritten = {inward.data(), host.ReceiveSome(inward.data(), inward.size())};
    if (unwritten.empty()) continue;
    const ssize_t count = send(local.Get(), unwritten.data(), unwritten.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0) unwritten.remove_prefix(count);
    // The program has stopped reading, but its remaining output must still be forwarded.
    if (count < 0 && errno != EAGAIN) unwritten = {};
  }
}

// The host must learn the program's pid before it runs, so the program waits for one byte on `stream`.
[[noreturn]] void ExecProgram(const std::string& program, std::string words, const Descriptor& stream) {
  std::vector<char*> command;
  for (size_t start = 0; start < words.size(); start += strlen(&words[start]) + 1)
    command.push_back(&words[start]);
  command.push_back(nullptr);
  char signal = 0;
  if (read(stream.Get(), &signal, 1) == 1) {
    for (const int standard : {STDIN_FILENO, STDOUT_FILENO}) dup2(stream.Get(), standard);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    // The host parses the program's output.
    setenv("LC_ALL", "C.UTF-8", 1);
    execv(program.c_str(), command.data());
  }
  _exit(EXIT_FAILURE);
}

void ServeProgram(uint64_t request, const std::string& words) {
  Checked(chdir("/"), "chdir");
  const std::string program = Locate(words.substr(0, words.find('\0')));
  std::array<int, 2> ends{};
  Checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  const Descriptor near_end(ends[0]);
  format::Hello hello{};
  hello.purpose = format::Purpose::kProgram;
  hello.id = request;
  hello.error = program.empty() ? ENOENT : 0;
  hello.pid = Checked(fork(), "fork");
  if (hello.pid == 0) {
    close(ends[0]);
    ExecProgram(program, words, Descriptor(ends[1]));
  }
  close(ends[1]);
  TlsStream host = Dial(hello);
  if (send(near_end.Get(), "", 1, MSG_NOSIGNAL) == 1) Pump(near_end, host);
}

}  // namespace

Tunnels::Tunnels() : barrier_(OpenBarrierSocket()) {}

void Tunnels::Run(uint64_t request, std::string_view words) const {
  InChild([&] { ServeProgram(request, std::string(words)); });
}

bool Tunnels::Poll() const {
  for (int waiting = 0; (waiting = accept4(barrier_.Get(), nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
    const Descriptor rank(waiting);
    InChild([&] {
      format::Hello hello{};
      hello.purpose = format::Purpose::kBarrier;
      TlsStream host = DialWithRetries(hello);
      Pump(rank, host);
    });
  }
  pid_t ended = 0;
  while ((ended = waitpid(-1, nullptr, WNOHANG)) > 0) continue;
  return ended == 0;
}

}  // namespace rankscope::relay
