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

  // A row never moves, so a pointer to it may be kept.
  RANKSCOPE_INLINE format::Channel& Find(uint32_t communicator, int32_t peer, int32_t tag) {
    format::Channel** known = index_.Find(KeyOf(communicator, peer, tag));
    return known != nullptr ? **known : Add(communicator, peer, tag);
  }

  // Null if there is none yet.
  RANKSCOPE_INLINE format::Channel* FindKnown(uint32_t communicator, int32_t peer, int32_t tag) const {
    format::Channel** known = index_.Find(KeyOf(communicator, peer, tag));
    return known == nullptr ? nullptr : *known;
  }

  RANKSCOPE_INLINE format::Channel& OfCollectives(uint32_t communicator) {
    return Find(communicator, format::kNoPeer, 0);
  }

  RANKSCOPE_INLINE void CountSent(uint32_t communicator, int32_t peer, int32_t tag, uint32_t site) {
    CountSent(Find(communicator, peer, tag), tag, site);
  }

  RANKSCOPE_INLINE void CountReceived(uint32_t communicator, int32_t peer, int32_t tag) {
    CountReceived(Find(communicator, peer, tag), tag);
  }

  RANKSCOPE_INLINE void NoteCollective(const format::Call& call) {
    NoteCollective(OfCollectives(call.communicator), call.peer, call.site, call.sequence);
  }

  RANKSCOPE_INLINE static void CountSent(format::Channel& channel, int32_t tag, uint32_t site) {
    NoteTag(channel, tag);
    channel.site = site;
    ++channel.sent;
  }

  RANKSCOPE_INLINE static void CountReceived(format::Channel& channel, int32_t tag) {
    NoteTag(channel, tag);
    ++channel.received;
  }

  RANKSCOPE_INLINE static void NoteCollective(format::Channel& channel, int32_t root, uint32_t site,
                                              uint64_t sequence) {
    channel.tag = root;
    channel.site = site;
    channel.sent = sequence;
  }

 private:
  static uint64_t KeyOf(uint32_t communicator, int32_t peer, int32_t tag) {
    const uint32_t tag_class = communicator == 0 ? 0 : static_cast<uint32_t>(tag) % format::kTagClasses;
    return uint64_t{communicator} << 32 | static_cast<uint32_t>(peer) << 8 | (tag_class + 1);
  }

  RANKSCOPE_INLINE static void NoteTag(format::Channel& channel, int32_t tag) {
    if (channel.tag == tag) return;
    channel.tag = tag;
    channel.mixed_tags = 1;
  }

  __attribute__((cold)) format::Channel& Add(uint32_t communicator, int32_t peer, int32_t tag);

  uint32_t thread_;
  uint32_t* rows_;
  Map<format::Channel*> index_;
  MappedFile mapping_;
};

}  // namespace rankscope::probe
