#pragma once

#include "format/message_totals.h"
#include "probe/core/files.h"
#include "probe/core/map.h"

namespace rankscope::probe {

// One thread's file of format/message_totals.h.
class RANKSCOPE_EXPORT MessageRows {
 public:
  void Open(uint32_t thread) { thread_ = thread; }

  // A row never moves. Null if there is none yet.
  RANKSCOPE_INLINE format::MessageRow* Find(uint64_t key) const {
    format::MessageRow* const* known = index_.Find(key);
    return known == nullptr ? nullptr : *known;
  }

  // Null once recording has stopped.
  __attribute__((cold)) format::MessageRow* Add(uint64_t key, const format::MessageRow& row);

  RANKSCOPE_INLINE format::MessagesFile* file() const {
    return static_cast<format::MessagesFile*>(mapping_.address());
  }

  RANKSCOPE_INLINE format::MessageRow* rows() const {
    return reinterpret_cast<format::MessageRow*>(file() + 1);
  }

  // The latest time at which a receive that the channel has counted was posted. Channels may share one.
  RANKSCOPE_INLINE uint64_t& LatestPost(const format::Channel& channel) {
    return latest_posts_[reinterpret_cast<uintptr_t>(&channel) / sizeof channel % kLatestPosts];
  }

 private:
  static constexpr size_t kLatestPosts = 1024;

  uint32_t thread_;
  Map<format::MessageRow*> index_;
  MappedFile mapping_;
  uint64_t latest_posts_[kLatestPosts];
};

}  // namespace rankscope::probe
