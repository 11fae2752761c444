#pragma once

#include <string>
#include <utility>

#include "format/recording.h"
#include "relay/outbox.h"

namespace rankscope::relay {

// Keeps the host's copy of a small file up to date by sending the blocks that differ from the last image.
class MappedCopy {
 public:
  explicit MappedCopy(std::string name) : name_(std::move(name)) {}

  // The first `header_size` bytes publish the rest, and are sent last.
  void Update(std::string image, Outbox& outbox, size_t header_size = 0);
  const std::string& name() const { return name_; }
  const std::string& sent() const { return sent_; }

 private:
  std::string name_;
  std::string sent_;
};

// A thread's files. They are read before the metadata records that they refer to, and sent after them.
class ThreadCopy {
 public:
  explicit ThreadCopy(uint32_t number);

  // `whole` asks for the recent calls and buffers even of a thread that is busy, and for its totals of
  // messages.
  void Read(const std::string& folder, bool whole);
  void Send(Outbox& outbox);

  const format::ThreadHeader& header() const { return header_; }
  bool at_rest() const { return at_rest_; }
  // These two are about the time since the reading before.
  bool has_polled() const { return has_polled_; }
  bool has_communicated() const { return has_communicated_; }

 private:
  MappedCopy file_;
  MappedCopy channels_;
  MappedCopy messages_;
  std::string file_image_;
  std::string channels_image_;
  std::string messages_image_;
  format::ThreadHeader header_{};
  bool at_rest_ = false;
  bool has_polled_ = false;
  bool has_communicated_ = false;
};

// The requests file, with the slots that were being rewritten shown as free.
std::string ReadRequests(const std::string& folder, uint32_t slots);

}  // namespace rankscope::relay
