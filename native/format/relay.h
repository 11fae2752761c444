#pragma once

// What the probe, the relay and the host agree on. extension/launch/nodes/wire.ts is the host's side.

#include <cstdint>

namespace rankscope::format {

// ---- A spool: a folder on a node's own disk, laid out like a recording. Whoever adds a process to it or
// removes it holds flock() on the folder.

constexpr const char* kSpoolPrefix = "rankscope-spool-";
// The relay has it open as kRelayLockFd and holds a POSIX lock on it. Closing it after writing wakes the
// relay.
constexpr const char* kRelayLockFile = "relay.lock";
constexpr int kRelayLockFd = 3;
constexpr const char* kBarrierSocket = "gate";

// ---- Files in the recording, by which the host learns that it has to listen.

constexpr const char* kSpansNodesFile = "spans-nodes";
constexpr const char* kUnreachedPrefix = "unreached-";  // Then the node's name. It holds the cause.

// ---- The link: TLS 1.2 with ECDHE-PSK-CHACHA20-POLY1305 (RFC 7905), and the job's secret as the pre-shared
// key. The relay is the client, and begins with a Hello.

constexpr const char* kKeyIdentity = "rankscope";
constexpr uint32_t kLinkVersion = 2;

enum class Purpose : uint32_t {
  kRecords,  // Sync batches follow, each answered before the next is sent.
  kProgram,  // The standard input and output of a program that the host asked for.
  kBarrier,  // A rank's connection to the debugger.
};

struct Hello {
  uint32_t version;
  Purpose purpose;
  uint64_t id;    // Of the spool, or of the host's request for a program.
  int32_t pid;    // Of the program.
  int32_t error;  // Why the program cannot be run, or 0.
  char node[72];
};

// Followed by `size` bytes of Commands. Applying a sync batch twice does no harm.
struct SyncBatch {
  uint32_t size;
  uint16_t living;   // Whether any process lives,
  uint16_t backlog;  // and whether more is ready to be sent.
  int64_t clock_offset;
  int64_t clock_error;
};

// The host's reply to a sync batch, followed by `size` bytes of Commands. The times are the host's, in
// nanoseconds since 1970.
struct Answer {
  uint64_t size;
  int64_t received;
  int64_t sent;
};

constexpr uint64_t kMaxAnswerBytes = uint64_t{1} << 26;

enum class CommandKind : uint16_t {
  kWrite = 1,  // At offset `number`.
  kTruncate,   // To `number` bytes.
  kReplace,    // The whole file, atomically.
  kRemove,
  kRun,  // The bytes are a program's argv, each ended by a zero; `number` names the request.
};

// Followed by the name, then the bytes. A relay names files below processes/; the host names files in the
// spool.
struct Command {
  CommandKind kind;
  uint16_t name_size;
  uint32_t size;
  uint64_t number;
};

// In a copied process's folder: what the node's kernel last said of its threads. Texts, each ended by a zero:
// the host's time in milliseconds, the calls so far, then each thread's stat and syscall from /proc.
constexpr const char* kKernelThreadsFile = "kernel-threads";

static_assert(sizeof(Hello) == 96 && sizeof(SyncBatch) == 24 && sizeof(Answer) == 24 &&
              sizeof(Command) == 16);

}  // namespace rankscope::format
