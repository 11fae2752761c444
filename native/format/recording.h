#pragma once

// The binary files of a recording, shared by the probe that writes them and the addon that reads them.
// docs/internals/recording-format.md describes the folder around them. Released recordings must stay
// readable: give meaning to reserved bytes or add a record kind, and move nothing.
//
// The build generates extension/generated/format.ts from the constants, enums and structs of these headers.

#include <cstddef>
#include <cstdint>

namespace rankscope::format {

constexpr uint64_t kMagic = 0x45504f43534b4e52;  // "RNKSCOPE"
constexpr uint32_t kFormatVersion = 2;

constexpr const char* kProcessesFolder = "processes";
constexpr const char* kStateFile = "state";
constexpr const char* kRequestsFile = "requests";
constexpr const char* kThreadPrefix = "thread-";      // Then the thread's number.
constexpr const char* kChannelsPrefix = "channels-";  // Likewise.
constexpr const char* kMetadataPrefix = "facts-";     // Then the journal offset of the file's first byte.
constexpr const char* kHistoryPrefix = "history-";    // Likewise.
constexpr const char* kWatchRequestsFile = "watch-requests";  // Lines of "FOLDER SITE 0|1", for the relays.

constexpr int32_t kNoPeer = -1;
constexpr int32_t kAnyPeer = -2;
constexpr int32_t kNoTag = INT32_MIN;
constexpr int32_t kAnyTag = -1;

constexpr uint32_t kMaxThreads = 1024;
constexpr uint32_t kMaxSites = 32768;
constexpr uint32_t kMaxCounters = 65536;
constexpr uint32_t kMaxListedRequests = 65536;
constexpr uint32_t kMaxChannels = 32768;
constexpr int32_t kTagClasses = 251;  // A prime, so that tags like 100 and 200 differ.
constexpr uint32_t kCrashBytes = 32 * 1024;
constexpr uint32_t kRecentCalls = 256;
constexpr uint32_t kRecentCaptures = 128;
constexpr uint32_t kRecentCaptureBytes = 64;
constexpr uint32_t kStageBytes = 128 * 1024;
constexpr int kOrdinalBits = 42;  // With the thread's number above them, a call id is exact as a double.

// Starts of a persistent collective need not be ordered among the communicator's other collectives, so each
// is numbered by its set-up and its own count, in a range of its own that a double holds exactly.
constexpr uint64_t kPersistentSequences = uint64_t{1} << 52;
constexpr int kStartBits = 32;

enum CallFlags : uint16_t { kKept = 1 };

struct Call {
  uint64_t id;      // Thread number << kOrdinalBits | the call's ordinal on that thread, from 1.
  uint64_t begin;   // Ticks.
  uint64_t end;     // 0 while inside the call.
  uint64_t number;  // Among the calls of its site on its thread, or the starts of its request, from 1.
  uint64_t sequence;
  uint32_t site;  // Like `communicator` and `op`, the id of a metadata record; 0 is none.
  uint32_t communicator;
  int32_t peer;
  int32_t tag;
  int32_t result;
  uint16_t op;
  uint16_t flags;
};

enum WaitFlags : uint32_t {
  kSends = 1,     // To the call's peer, with its tag.
  kReceives = 2,  // From `source`, with `source_tag`.
  kUnlisted = 4,  // It also waits for a request that is not in the requests file.
  kUnready = 8,   // A partitioned send has partitions that are not yet marked ready.
};

// For a receive, the upper bits of those flags are a datatype as in a MessageRow.
constexpr int kWaitDatatypeShift = 8;

// What a call or a request is waiting for.
struct WaitCondition {
  uint64_t call;   // The id of the call that this is about; for a request, of the last call to wait for it.
  uint64_t bytes;  // Of its largest buffer; UINT64_MAX if a user-defined operator has to run.
  int32_t source;
  int32_t source_tag;
  uint32_t flags;
  // With kReceives, one more than the bytes that the receive may take, or 0 if unknown. For a wait, how much
  // less than `call` its requests have as theirs.
  uint32_t detail;
};

enum class Direction : uint16_t { kSend, kReceive };
enum BufferFlags : uint16_t { kInPlace = 1, kOnDevice = 2 };
// The upper bits of a buffer's flags are the id of an `array` metadata record, or 0.
constexpr int kBufferArrayShift = 4;
constexpr uint32_t kMaxArrays = 4095;

struct Buffer {
  uint64_t address;
  uint64_t size;
  uint64_t captured;
  uint32_t datatype;  // 0 is plain bytes.
  Direction direction;
  uint16_t flags;
};

struct Block {
  int64_t displacement;
  uint64_t count;
  uint32_t datatype;
  int32_t peer;
};

// ---- The history journal: records, each a multiple of 8 bytes. A reader skips kinds that it does not know.

enum class RecordKind : uint32_t {
  kCall = 1,
  kCapture = 2,
  kEvent = 3,
  kSiteCounts = 4,
  kOneSided = 8,
  kUnchangedCapture = 9,
  kPattern = 10,  // These three are in repeats.h.
  kEntry = 11,
  kExit = 12,
};

struct RecordHeader {
  uint64_t size;  // With this header.
  RecordKind kind;
  uint32_t blocks;
};

struct CallRecord {
  RecordHeader header;
  Call call;
};

// Followed by `header.blocks` Blocks, then `buffer.captured` bytes.
struct CaptureRecord {
  RecordHeader header;
  Call call;
  Buffer buffer;
};

// A capture without Blocks, whose bytes are those of an earlier one in the same segment.
struct UnchangedCaptureRecord {
  CaptureRecord capture;
  uint64_t bytes_position;  // In the journal.
};

struct SiteCount {
  uint32_t site;
  uint32_t later_calls;  // Those of `calls` that began after the record's call.
  uint64_t calls;
};

// Comes before the captures of a call, and is followed by `header.blocks` SiteCounts: those of the thread's
// sites of the call's function that have changed since the function's last record.
struct SiteCountsRecord {
  RecordHeader header;
  uint64_t call;      // Its id.
  uint32_t function;  // The thread's first site of that function.
  uint16_t site;
  uint16_t lists_all;  // Whether the unchanged ones follow too.
};

// ---- The mapped files. A counter is stored, with release order, after the data that it publishes.

// An append-only stream. Bytes below `flushed` are in its files; the rest, up to `written`, are in its stage,
// a staging buffer in the state file.
struct JournalState {
  uint64_t flushed;
  uint64_t written;
};

enum class Origin : uint32_t { kProcess, kLiveCopy, kFinalCopy };

// All zero unless a relay carries this record to the host.
struct RelayState {
  Origin origin;         // No process locks a copy, so this tells whether the process lives.
  uint32_t leaving;      // The process will record no more.
  uint32_t asked;        // The process increments this to ask for a flush,
  uint32_t delivered;    // and waits until the relay has raised this to match.
  int64_t answered_at;   // When the host last answered the relay, in nanoseconds of the monotonic clock.
  int64_t clock_offset;  // In a copy: the nanoseconds that were added to the node's time of day.
};

struct ProcessHeader {
  uint64_t magic;
  uint32_t version;
  int32_t pid;
  uint64_t start_ticks;
  int64_t start_unix_nanoseconds;
  double seconds_per_tick;
  uint32_t exited;
  int32_t exit_code;
  int32_t stop_errno;  // Why recording stopped early, or 0.
  uint32_t threads;
  uint32_t request_slots;
  uint32_t crash_size;  // Of the JSON in `crash`, or 0.
  uint64_t evicted_calls;
  uint64_t evicted_bytes;
  uint64_t cut_captures;
  JournalState metadata;
  JournalState history;
  RelayState relay;
  uint64_t timers_end_ticks;  // No alarm or timer of the process goes off after this; 0 if never asked.
  uint8_t reserved[4096 - 160];
};

// The process holds a lock on this file for as long as it lives.
struct StateFile {
  ProcessHeader header;
  uint8_t watched[kMaxSites];  // By site. The only bytes that the host writes.
  uint8_t metadata_stage[kStageBytes];
  uint8_t history_stage[kStageBytes];
  char crash[kCrashBytes];
};

// Exact totals of one site and peer on one thread.
struct Counter {
  uint32_t site;
  int32_t peer;
  uint64_t calls;
  uint64_t bytes_sent;
  uint64_t bytes_received;
  uint64_t ticks;
  uint64_t reserved;
};

// Exact counts of one thread's messages with one peer, on one communicator, whose tags are equal modulo
// kTagClasses. Communicator 0 takes those that have no row of their own. A row with kNoPeer has the number of
// the last collective in `sent` and its root in `tag`. A window's rows count epochs, by EpochTag.
struct Channel {
  uint32_t communicator;
  int32_t peer;
  int32_t tag;          // The latest.
  uint16_t site;        // Of the latest send or collective.
  uint16_t mixed_tags;  // Whether other tags have been used.
  uint64_t sent;        // Counted before the library is called,
  uint64_t received;    // and this after it has returned.
};

// A row with this peer has in `sent` the highest sequence number started by the persistent collectives whose
// set-ups are equal modulo kTagClasses.
constexpr int32_t kPersistentRow = -3;
// A row with this number less a peer's counts partitioned messages, each as sent once all of it is ready.
constexpr int32_t kPartitionedRows = -4;

// In a window's rows, `sent` counts the epochs begun and, for a lock, `received` counts those ended.
enum EpochTag : int32_t { kPosted = 1, kStarted, kCompleted, kLockedExclusive, kLockedShared };

// A small buffer of a call that the history did not keep.
struct RecentCapture {
  Call call;
  Buffer buffer;
  uint8_t bytes[kRecentCaptureBytes];
};

struct ThreadHeader {
  uint64_t calls;     // Call n lies in recent_calls[n % kRecentCalls].
  uint64_t captures;  // Likewise, from 1.
  uint64_t thinned;
  uint64_t last_poll_ticks;
  uint32_t current_counter;  // 1 + the index of the current call's counter, or 0 outside a call.
  uint32_t poll_counter;     // The same for the last call, if it was a poll that found nothing.
  uint32_t counters;
  int32_t thread_id;
  WaitCondition wait_condition;
  uint32_t channels;             // Rows in the thread's channels file.
  uint32_t attribute_callbacks;  // How many the thread is in. MPI_Finalize has not ended while it runs one.
  uint8_t reserved[40];
};

// Followed by `header.counters` Counters.
struct ThreadFile {
  ThreadHeader header;
  Call recent_calls[kRecentCalls];
  RecentCapture recent_captures[kRecentCaptures];
};

// The requests file is `request_slots` of these. A free slot has site 0.
struct ListedRequest {
  Call start;
  WaitCondition wait_condition;
};

static_assert(sizeof(Call) == 64 && sizeof(Buffer) == 32 && sizeof(Block) == 24);
static_assert(sizeof(CallRecord) == 80 && sizeof(CaptureRecord) == 112 && sizeof(RecentCapture) == 160);
static_assert(sizeof(ProcessHeader) == 4096 && sizeof(ThreadHeader) == 128 && sizeof(Counter) == 48);
static_assert(sizeof(WaitCondition) == 32 && sizeof(Channel) == 32 && sizeof(ListedRequest) == 96);
static_assert(sizeof(SiteCount) == 16 && sizeof(SiteCountsRecord) == 32);
static_assert(sizeof(StateFile) == 331776 && sizeof(ThreadFile) == 36992);

}  // namespace rankscope::format
