#include "relay/connection.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <charconv>

#include "format/commands.h"
#include "format/settings.h"

namespace rankscope::relay {
namespace {

constexpr int kSecondsToConnect = 1;
constexpr int kSecondsToAuthenticate = 10;
// After this long a new connection is tried, which recovers sooner than TCP's growing retransmission delays.
constexpr int kRecordsLostMilliseconds = 4000;
// Much longer, since a debugger's connection cannot be resumed.
constexpr int kProgramLostMilliseconds = 120'000;

std::string Text(const char* setting) {
  const char* value = Setting(setting);
  return value == nullptr ? "" : value;
}

template <class Value>
void SetOption(int socket, int level, int name, Value value) {
  Checked(setsockopt(socket, level, name, &value, sizeof value), "setsockopt");
}

void SetTimeout(int socket, int seconds) {
  for (const int name : {SO_SNDTIMEO, SO_RCVTIMEO}) SetOption(socket, SOL_SOCKET, name, timeval{seconds, 0});
}

[[noreturn]] void Fail(int error) { throw std::system_error(error, std::generic_category()); }

// The pre-shared key, which the secret holds in hex.
std::string Key() {
  const std::string secret = Text("RANKSCOPE_SECRET");
  std::string key(secret.size() / 2, '\0');
  for (size_t index = 0; index < key.size(); ++index)
    std::from_chars(&secret[2 * index], &secret[2 * index + 2], reinterpret_cast<uint8_t&>(key[index]), 16);
  return key;
}

Descriptor ConnectOverNetwork(int lost_milliseconds) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(std::stoi(Text("RANKSCOPE_PORT")));
  if (inet_pton(AF_INET, Text("RANKSCOPE_ADDRESS").c_str(), &address.sin_addr) != 1) Fail(EINVAL);
  Descriptor link(Checked(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"));
  SetOption(link.Get(), SOL_SOCKET, SO_KEEPALIVE, 1);
  for (const int name : {TCP_NODELAY, TCP_KEEPIDLE, TCP_KEEPINTVL})
    SetOption(link.Get(), IPPROTO_TCP, name, 1);
  SetOption(link.Get(), IPPROTO_TCP, TCP_USER_TIMEOUT, lost_milliseconds);
  SetTimeout(link.Get(), kSecondsToConnect);
  if (connect(link.Get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    Fail(errno == EINPROGRESS ? ETIMEDOUT : errno);
  return link;
}

}  // namespace

std::string NodeName() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

std::string HostAddress() {
  return IsOtherNode() ? Text("RANKSCOPE_ADDRESS") + ":" + Text("RANKSCOPE_PORT") : Text("RANKSCOPE_SOCKET");
}

Descriptor LocalSocket(const std::string& path, bool bound) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  if (path.size() >= sizeof address.sun_path) Fail(ENAMETOOLONG);
  path.copy(address.sun_path, path.size());
  Descriptor local(Checked(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"));
  if ((bound ? bind : connect)(local.Get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    Fail(errno);
  return local;
}

TlsStream Dial(format::Hello hello) {
  const bool for_records = hello.purpose == format::Purpose::kRecords;
  Descriptor link =
      IsOtherNode() ? ConnectOverNetwork(for_records ? kRecordsLostMilliseconds : kProgramLostMilliseconds)
                    : LocalSocket(HostAddress(), false);
  SetTimeout(link.Get(), kSecondsToAuthenticate);
  TlsStream stream(std::move(link), Key());
  hello.version = format::kLinkVersion;
  NodeName().copy(hello.node, sizeof hello.node - 1);
  stream.Send(format::BytesOf(hello));
  SetTimeout(stream.socket(), 0);
  return stream;
}

}  // namespace rankscope::relay
