#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "addon/launch/system.h"

namespace rankscope::relay {

// The client's end of TLS with a pre-shared key, on a blocking socket. Every failure throws
// std::system_error, and the stream is of no use afterwards.
class TlsStream {
 public:
  // Performs the handshake, which proves to each side that the other has the key.
  TlsStream(launch::Descriptor socket, const std::string& key);
  TlsStream(TlsStream&& other) noexcept;
  ~TlsStream();

  void Send(std::string_view bytes);
  void Receive(void* destination, size_t size);
  // Waits for one byte or more, and returns how many came.
  size_t ReceiveSome(void* destination, size_t room);
  // Whether bytes have been decrypted and not yet taken, which poll() cannot tell.
  bool HasUnread() const;
  int socket() const;

 private:
  struct Session;
  std::unique_ptr<Session> session_;
};

}  // namespace rankscope::relay
