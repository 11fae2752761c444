#include "relay/tls_stream.h"

#include <mbedtls/net_sockets.h>
#include <mbedtls/ssl.h>
#include <psa/crypto.h>
#include <sys/random.h>
#include <sys/socket.h>

#include "format/relay.h"

namespace rankscope::relay {
namespace {

constexpr int kCipherSuites[] = {MBEDTLS_TLS_ECDHE_PSK_WITH_CHACHA20_POLY1305_SHA256, 0};

// The kernel's generator, unlike one in memory, does not repeat itself in a forked tunnel.
int FillRandomly(void* /*state*/, unsigned char* bytes, size_t size) {
  return getrandom(bytes, size, 0) == static_cast<ssize_t>(size) ? 0 : MBEDTLS_ERR_SSL_NO_RNG;
}

const unsigned char* Unsigned(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

}  // namespace

struct TlsStream::Session {
  explicit Session(launch::Descriptor connected) : socket(std::move(connected)) {
    mbedtls_ssl_config_init(&settings);
    mbedtls_ssl_init(&tls);
  }

  ~Session() {
    mbedtls_ssl_free(&tls);
    mbedtls_ssl_config_free(&settings);
  }

  static int Write(void* self, const unsigned char* bytes, size_t size) {
    auto& session = *static_cast<Session*>(self);
    return session.Moved(TEMP_FAILURE_RETRY(send(session.socket.Get(), bytes, size, MSG_NOSIGNAL)));
  }

  static int Read(void* self, unsigned char* bytes, size_t size) {
    auto& session = *static_cast<Session*>(self);
    return session.Moved(TEMP_FAILURE_RETRY(recv(session.socket.Get(), bytes, size, 0)));
  }

  int Moved(ssize_t count) {
    if (count > 0) return static_cast<int>(count);
    socket_error = count == 0 ? ECONNRESET : errno == EAGAIN ? ETIMEDOUT : errno;
    return MBEDTLS_ERR_NET_CONN_RESET;
  }

  // Returns a successful result of Mbed TLS. Otherwise throws the socket's error if there is one, or
  // `otherwise`.
  size_t Check(int result, int otherwise) const {
    if (result >= 0) return result;
    throw std::system_error(socket_error != 0 ? socket_error : otherwise, std::generic_category());
  }

  launch::Descriptor socket;
  int socket_error = 0;
  mbedtls_ssl_config settings{};
  mbedtls_ssl_context tls{};
};

TlsStream::TlsStream(launch::Descriptor socket, const std::string& key)
    : session_(std::make_unique<Session>(std::move(socket))) {
  Session& session = *session_;
  mbedtls_ssl_config* settings = &session.settings;
  session.Check(psa_crypto_init(), EIO);
  session.Check(mbedtls_ssl_config_defaults(settings, MBEDTLS_SSL_IS_CLIENT, MBEDTLS_SSL_TRANSPORT_STREAM,
                                            MBEDTLS_SSL_PRESET_DEFAULT),
                ENOMEM);
  mbedtls_ssl_conf_rng(settings, FillRandomly, nullptr);
  mbedtls_ssl_conf_ciphersuites(settings, kCipherSuites);
  mbedtls_ssl_conf_max_version(settings, MBEDTLS_SSL_MAJOR_VERSION_3, MBEDTLS_SSL_MINOR_VERSION_3);
  mbedtls_ssl_conf_session_tickets(settings, MBEDTLS_SSL_SESSION_TICKETS_DISABLED);
  const std::string_view identity = format::kKeyIdentity;
  session.Check(
      mbedtls_ssl_conf_psk(settings, Unsigned(key), key.size(), Unsigned(identity), identity.size()),
      EKEYREJECTED);
  session.Check(mbedtls_ssl_setup(&session.tls, settings), ENOMEM);
  mbedtls_ssl_set_bio(&session.tls, &session, Session::Write, Session::Read, nullptr);
  session.Check(mbedtls_ssl_handshake(&session.tls), EKEYREJECTED);
}

TlsStream::TlsStream(TlsStream&& other) noexcept = default;
TlsStream::~TlsStream() = default;

void TlsStream::Send(std::string_view bytes) {
  while (!bytes.empty()) {
    const int count = mbedtls_ssl_write(&session_->tls, Unsigned(bytes), bytes.size());
    bytes.remove_prefix(session_->Check(count, EPROTO));
  }
}

void TlsStream::Receive(void* destination, size_t size) {
  for (size_t done = 0; done < size;)
    done += ReceiveSome(static_cast<char*>(destination) + done, size - done);
}

size_t TlsStream::ReceiveSome(void* destination, size_t room) {
  const int count = mbedtls_ssl_read(&session_->tls, static_cast<unsigned char*>(destination), room);
  if (count == 0 || count == MBEDTLS_ERR_SSL_PEER_CLOSE_NOTIFY)
    throw std::system_error(ECONNRESET, std::generic_category());
  return session_->Check(count, EBADMSG);
}

bool TlsStream::HasUnread() const { return mbedtls_ssl_get_bytes_avail(&session_->tls) > 0; }

int TlsStream::socket() const { return session_->socket.Get(); }

}  // namespace rankscope::relay
