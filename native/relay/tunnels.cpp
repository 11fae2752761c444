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

Descriptor OpenGate() {
  unlink(format::kGateSocket);
  Descriptor gate = LocalSocket(format::kGateSocket, true);
  Checked(listen(gate.Get(), SOMAXCONN), "listen");
  Checked(fcntl(gate.Get(), F_SETFL, O_NONBLOCK), "fcntl");
  return gate;
}

template <class Work>
void InChild(Work work) {
  if (fork() != 0) return;
  try {
    work();
  } catch (const std::exception&) {
    _exit(EXIT_FAILURE);
  }
  _exit(EXIT_SUCCESS);
}

// The host has to know of a missing program before the connection is handed to it. Empty if there is none.
std::string Locate(const std::string& program) {
  if (program.find('/') != std::string::npos) return access(program.c_str(), X_OK) == 0 ? program : "";
  const char* search_path = getenv("PATH");
  std::istringstream folders(search_path == nullptr ? "/usr/bin:/bin" : search_path);
  for (std::string file; std::getline(folders, file, ':');) {
    if (access(file.append("/").append(program).c_str(), X_OK) == 0) return file;
  }
  return "";
}

// The host may not be listening yet, when the first rank of a job comes to the gate.
Descriptor DialPatiently(const format::Hello& hello) {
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

void Pump(int one, int other) {
  std::array<pollfd, 2> ends{{{one, POLLIN, 0}, {other, POLLIN, 0}}};
  std::array<char, 4096> bytes{};
  while (poll(ends.data(), ends.size(), -1) > 0) {
    const bool from_one = ends[0].revents != 0;
    const ssize_t count = read(from_one ? one : other, bytes.data(), bytes.size());
    if (count <= 0) return;
    Send(from_one ? other : one, {bytes.data(), static_cast<size_t>(count)});
  }
}

}  // namespace

Tunnels::Tunnels() : gate_(OpenGate()) {}

void Tunnels::Run(uint64_t request, std::string_view words) const {
  InChild([&] {
    std::string text(words);
    std::vector<char*> command;
    for (size_t start = 0; start < text.size(); start += strlen(&text[start]) + 1)
      command.push_back(&text[start]);
    command.push_back(nullptr);
    Checked(chdir("/"), "chdir");
    const std::string program = Locate(text.c_str());
    format::Hello hello{};
    hello.purpose = format::Purpose::kProgram;
    hello.id = request;
    hello.pid = getpid();
    hello.error = program.empty() ? ENOENT : 0;
    const Descriptor link = Dial(hello);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) dup2(link.Get(), stream);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    // The host reads what the program says.
    setenv("LC_ALL", "C.UTF-8", 1);
    execv(program.c_str(), command.data());
  });
}

bool Tunnels::Tend() const {
  for (int waiting = 0; (waiting = accept4(gate_.Get(), nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
    const Descriptor rank(waiting);
    InChild([&] {
      format::Hello hello{};
      hello.purpose = format::Purpose::kGate;
      Pump(rank.Get(), DialPatiently(hello).Get());
    });
  }
  pid_t ended = 0;
  while ((ended = waitpid(-1, nullptr, WNOHANG)) > 0) continue;
  return ended == 0;
}

}  // namespace rankscope::relay
