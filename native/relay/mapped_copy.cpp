#include "relay/mapped_copy.h"

#include <algorithm>

#include "addon/reader/file.h"
#include "format/message_totals.h"

namespace rankscope::relay {
namespace {

using format::ThreadFile;

constexpr size_t kBlock = 256;
constexpr uint64_t kCallsOfBusyThread = 8;

std::string ReadStart(const reader::File& file, size_t size) {
  std::string bytes(size, '\0');
  file.Read(0, bytes.data(), size);
  return bytes;
}

}  // namespace

void MappedCopy::Update(std::string image, Outbox& outbox, size_t header_size) {
  const auto differs = [&](size_t start, size_t size) {
    return start >= sent_.size() || image.compare(start, size, sent_, start, size) != 0;
  };
  const std::string_view bytes = image;
  for (size_t start = header_size; start < image.size(); start += kBlock) {
    const size_t first = start;
    while (start < image.size() && differs(start, kBlock)) start += kBlock;
    if (start > first) outbox.Write(name_, first, bytes.substr(first, start - first));
  }
  if (header_size > 0 && differs(0, header_size)) outbox.Write(name_, 0, bytes.substr(0, header_size));
  sent_ = std::move(image);
}

ThreadCopy::ThreadCopy(uint32_t number)
    : file_(format::kThreadPrefix + std::to_string(number)),
      channels_(format::kChannelsPrefix + std::to_string(number)),
      messages_(format::kMessagesPrefix + std::to_string(number)) {}

void ThreadCopy::Read(const std::string& folder, bool whole) {
  const reader::File file(folder + "/" + file_.name());
  const format::ThreadHeader before = std::exchange(header_, file.Read<format::ThreadHeader>(0));
  if (header_.counters > format::kMaxCounters || header_.channels > format::kMaxChannels)
    file.Reject("has an impossible header");
  file_image_ = ReadStart(file, sizeof(ThreadFile) + header_.counters * sizeof(format::Counter));
  channels_image_ =
      ReadStart(reader::File(folder + "/" + channels_.name()), header_.channels * sizeof(format::Channel));
  if (whole) {
    const reader::File messages(folder + "/" + messages_.name());
    messages_image_ = ReadStart(messages, messages.Size());
  }
  const auto after = file.Read<format::ThreadHeader>(0);
  at_rest_ = before.calls == after.calls && before.current_counter == after.current_counter;
  has_polled_ = before.last_poll_ticks != header_.last_poll_ticks;
  has_communicated_ = channels_image_ != channels_.sent();

  // A busy thread overwrites its ring buffers long before anyone could read them, so they are left as last
  // sent.
  auto& image = *reinterpret_cast<ThreadFile*>(file_image_.data());
  static const ThreadFile kEmpty{};
  const auto& sent =
      file_.sent().empty() ? kEmpty : *reinterpret_cast<const ThreadFile*>(file_.sent().data());
  image.header = header_;
  if (header_.captures != after.captures || (!whole && before.captures != after.captures)) {
    image.header.captures = sent.header.captures;
    std::copy_n(sent.recent_captures, format::kRecentCaptures, image.recent_captures);
  }
  for (uint64_t back = kCallsOfBusyThread; !whole && !at_rest_ && back < format::kRecentCalls; ++back) {
    const uint64_t slot = (header_.calls - back) % format::kRecentCalls;
    image.recent_calls[slot] = sent.recent_calls[slot];
  }
}

void ThreadCopy::Send(Outbox& outbox) {
  channels_.Update(std::move(channels_image_), outbox);
  if (!messages_image_.empty()) messages_.Update(std::exchange(messages_image_, {}), outbox);
  file_.Update(std::move(file_image_), outbox, sizeof header_);
}

std::string ReadRequests(const std::string& folder, uint32_t slots) {
  constexpr size_t kSlot = sizeof(format::ListedRequest);
  const reader::File file(folder + "/" + format::kRequestsFile);
  std::string image = ReadStart(file, std::min(slots, format::kMaxListedRequests) * kSlot);
  const std::string again = ReadStart(file, image.size());
  for (size_t start = 0; start < image.size(); start += kSlot) {
    if (image.compare(start, kSlot, again, start, kSlot) != 0) image.replace(start, kSlot, kSlot, '\0');
  }
  return image;
}

}  // namespace rankscope::relay
