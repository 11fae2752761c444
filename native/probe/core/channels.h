#pragma once

#include "format/recording.h"
#include "probe/core/files.h"
#include "probe/core/map.h"

namespace rankscope::probe {

// One thread's exact counts of messages and collectives, from which the host tells what is still under way.
class RANKSCOPE_EXPORT Channels {
 public:
  void Open(uint32_t thread, uint32_t* published_rows) {
    thread_ = thread;
    rows_ = published_rows;
  }

  RANKSCOPE_INLINE void CountSent(uint32_t communicator, int32_t peer, int32_t tag, uint32_t site) {
    format::Channel& channel = ForMessage(communicator, peer, tag);
    channel.site = site;
    ++channel.sent;
  }

  RANKSCOPE_INLINE void CountReceived(uint32_t communicator, int32_t peer, int32_t tag) {
    ++ForMessage(communicator, peer, tag).received;
  }

  RANKSCOPE_INLINE void NoteCollective(const format::Call& call) {
    format::Channel& channel = Find(call.communicator, format::kNoPeer, 0);
    channel.tag = call.peer;
    channel.site = call.site;
    channel.sent = call.sequence;
  }

 private:
  static uint64_t KeyOf(uint32_t communicator, int32_t peer, int32_t tag) {
    const uint32_t tag_class = communicator == 0 ? 0 : static_cast<uint32_t>(tag) % format::kTagClasses;
    return uint64_t{communicator} << 32 | static_cast<uint32_t>(peer) << 8 | (tag_class + 1);
  }

  RANKSCOPE_INLINE format::Channel& Find(uint32_t communicator, int32_t peer, int32_t tag) {
    format::Channel** known = index_.Find(KeyOf(communicator, peer, tag));
    return known != nullptr ? **known : Add(communicator, peer, tag);
  }

  RANKSCOPE_INLINE format::Channel& ForMessage(uint32_t communicator, int32_t peer, int32_t tag) {
    format::Channel& channel = Find(communicator, peer, tag);
    if (channel.tag != tag) {
      channel.tag = tag;
      channel.mixed_tags = 1;
    }
    return channel;
  }

  __attribute__((cold)) format::Channel& Add(uint32_t communicator, int32_t peer, int32_t tag);

  uint32_t thread_;
  uint32_t* rows_;
  Map<format::Channel*> index_;
  MappedFile mapping_;
};

}  // namespace rankscope::probe
