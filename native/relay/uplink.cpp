#include "relay/uplink.h"

#include <sys/socket.h>

#include <fstream>

#include "format/clock.h"
#include "format/commands.h"
#include "format/settings.h"

namespace rankscope::relay {
namespace {

constexpr int64_t kTimeToStartListening = 500 * kMillisecond;
constexpr int64_t kRetryTimeIfRefused = 3 * kSecond;
constexpr int64_t kRetryTimeIfSilent = 20 * kSecond;

}  // namespace

Uplink::Uplink(uint64_t spool_id) : spool_id_(spool_id), started_(Nanoseconds()) {}

std::optional<std::string> Uplink::Exchange(format::SyncBatch batch, const std::string& commands) {
  try {
    if (!stream_) {
      format::Hello hello{};
      hello.purpose = format::Purpose::kRecords;
      hello.id = spool_id_;
      stream_.emplace(Dial(hello));
    }
    was_reached_ = true;
    is_refused_ = false;
    if (!unreached_note_.empty()) unlink(std::exchange(unreached_note_, "").c_str());

    const int64_t asked = clock_.Now();
    batch.size = commands.size();
    batch.clock_offset = clock_.OffsetAt(asked);
    batch.clock_error = clock_.error();
    stream_->Send(std::string(format::BytesOf(batch)) + commands);
    format::Answer answer{};
    stream_->Receive(&answer, sizeof answer);
    if (answer.size > format::kMaxAnswerBytes) throw std::system_error(EMSGSIZE, std::generic_category());
    clock_.AddSample(asked, answer, clock_.Now());
    std::string reply(answer.size, '\0');
    stream_->Receive(reply.data(), reply.size());
    return reply;
  } catch (const std::system_error& failure) {
    // A tunnel's process may hold the descriptor too.
    if (stream_) shutdown(stream_->socket(), SHUT_RDWR);
    stream_.reset();
    NoteFailure(failure);
    return std::nullopt;
  }
}

// If the recording's folder is shared, a marker file in it makes the host listen, or tells the user why the
// host cannot be reached.
void Uplink::NoteFailure(const std::system_error& failure) {
  is_refused_ = failure.code() == std::errc::connection_refused ||
                failure.code() == std::errc::no_such_file_or_directory;
  const char* recording = Setting("RANKSCOPE_RECORDING");
  if (was_reached_ || !unreached_note_.empty() || recording == nullptr ||
      Nanoseconds() - started_ < kTimeToStartListening)
    return;
  unreached_note_ = std::string(recording) + "/" + format::kUnreachedPrefix + NodeName();
  std::ofstream(unreached_note_) << HostAddress() << ": " << failure.code().message();
}

// A host that has answered before and now refuses has ended.
int64_t Uplink::RetryTime() const {
  if (!is_refused_) return kRetryTimeIfSilent;
  return was_reached_ ? 0 : kRetryTimeIfRefused;
}

}  // namespace rankscope::relay
