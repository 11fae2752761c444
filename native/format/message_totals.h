#pragma once

// A thread's exact totals of messages and collectives by type signature, from which the host finds a mismatch
// that no communication event shows. Both sides of a message give it the same hash, so the sums of the rows
// that may match each other are equal unless some message has gone to another row.
// extension/recording/message-totals.ts reads them.

#include "format/recording.h"

namespace rankscope::format {

constexpr const char* kMessagesPrefix = "messages-";  // Then the thread's number.
constexpr uint32_t kMaxMessageRows = 16384;
constexpr uint32_t kRecentMessages = 1024;

// The weight of a message whose number is n is x ^ x >> kWeightShift, where x is n times this, modulo 2^32.
constexpr uint32_t kWeightFactor = 0x9e3779b1;
constexpr int kWeightShift = 15;

enum class RowKind : uint16_t { kSent, kReceived, kCollective };

enum RowFlags : uint32_t {
  kManyCommunicators = 1,
  kOutOfOrder = 2,  // A receive ended after one that was posted later, so its number may be another's.
  kUnknownAmount = 4,
  // A collective's own two buffers have differed in this, and that call was kept.
  kUnevenAmounts = 8,
  kUnevenTypes = 16,
};

// One site's messages with one peer and type signature. Or its collectives with one root, operator and type
// signature, on communicators that have the same members. A row with site 0 takes all that did not fit.
struct MessageRow {
  uint64_t count;
  uint32_t hashes;    // The sum of RecentMessage::hash, modulo 2^32.
  uint32_t weighted;  // Likewise of each hash times a message's weight, or a collective's amount.
  int64_t amounts;    // Of collectives.
  uint64_t least_bytes;
  uint64_t most_bytes;
  int32_t least_tag;
  int32_t most_tag;
  uint32_t site;
  uint32_t datatype;      // The signature is this datatype's, repeated. 0 if empty or unknown.
  uint32_t communicator;  // The first.
  int32_t peer;           // Or the root.
  uint32_t flags;
  RowKind kind;
  uint16_t op;
};

// A send or a collective.
struct RecentMessage {
  uint64_t number;  // Among those of its Channel, or the collective's sequence number.
  // Bytes. A collective has those of one rank's part, which must be the same on all ranks. If its counts vary
  // by rank, it has a balance whose sum over the ranks must be 0.
  int64_t amount;
  uint32_t hash;  // Of the communicator, and of the tag and size or the sequence number.
  int32_t tag;
  uint32_t row;  // Its index.
  uint32_t communicator;
};

// Followed by `rows` MessageRows. Mapped into the process, like the thread's other files.
struct MessagesFile {
  uint64_t messages;  // The n-th, from 0, lies in recent[n % kRecentMessages].
  uint32_t rows;
  uint8_t reserved[52];
  RecentMessage recent[kRecentMessages];
};

static_assert(sizeof(MessageRow) == 72 && sizeof(RecentMessage) == 32 && sizeof(MessagesFile) == 32832);

}  // namespace rankscope::format
