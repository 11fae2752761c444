#include "probe/core/metadata.h"

#include <charconv>

#include "probe/core/journal.h"
#include "probe/core/map.h"
#include "probe/core/process.h"

namespace rankscope::probe {
namespace {

// The host keeps metadata in memory, so it has a limit even where the disk has none.
constexpr uint64_t kMaxMetadataBytes = 64 << 20;

RANKSCOPE_RESET_AT_FORK Mutex journal_mutex;
RANKSCOPE_RESET_AT_FORK Journal journal;

bool HasRoom(const char* what, uint64_t divisor, uint64_t bytes) {
  if (!IsRecording()) return false;
  const uint64_t size = LoadAcquire(process.state->header.metadata.written) + bytes;
  // The stage is already charged to the budget. A quarter of it is reserved for call sites.
  if (size < format::kStageBytes * 3 / 4 / divisor) return true;
  if (size < Min(process.metadata_share, kMaxMetadataBytes) / divisor &&
      MetadataFits(bytes + format::kStageBytes, 4 * divisor))
    return true;
  NoteUnlisted(what);
  return false;
}

}  // namespace

void NoteUnlisted(const char* what) {
  static RANKSCOPE_RESET_AT_FORK Mutex mutex;
  static RANKSCOPE_RESET_AT_FORK Map<bool> reported;
  const Lock lock(mutex);
  bool* said = reported.Insert(reinterpret_cast<uintptr_t>(what));
  if (said != nullptr && !*said) {
    *said = true;
    MetadataRecord("unlisted").Text("what", what).Write();
  }
}

void OpenMetadata() {
  journal.Open(format::kMetadataPrefix, &process.state->header.metadata, process.state->metadata_stage);
}

bool HasRoomForMetadata(const char* what) { return HasRoom(what, 1, 0); }

bool HasRoomForMinorMetadata(const char* what, uint64_t bytes) { return HasRoom(what, 2, bytes); }

MetadataRecord::MetadataRecord(const char* kind) { BeginObject(nullptr).Text("fact", kind); }

MetadataRecord::MetadataRecord(const char* kind, char* memory, size_t capacity)
    : text_(memory), capacity_(capacity), borrowed_(true) {
  BeginObject(nullptr).Text("fact", kind);
}

MetadataRecord::~MetadataRecord() {
  if (text_ != small_ && !borrowed_) free(text_);
}

MetadataRecord& MetadataRecord::Number(const char* key, int64_t value) {
  Key(key);
  char digits[24];
  Append(digits, std::to_chars(digits, digits + sizeof digits, value).ptr - digits);
  return *this;
}

MetadataRecord& MetadataRecord::Flag(const char* key, bool value) {
  Key(key);
  const char* word = value ? "true" : "false";
  Append(word, strlen(word));
  return *this;
}

MetadataRecord& MetadataRecord::Hex(const char* key, uint64_t value) {
  char digits[24] = "0x";
  return Text(key, digits, std::to_chars(digits + 2, digits + sizeof digits, value, 16).ptr - digits);
}

MetadataRecord& MetadataRecord::Text(const char* key, const char* value, size_t length) {
  Key(key);
  Append('"');
  size_t plain_start = 0;
  for (size_t index = 0; index < length; ++index) {
    const auto byte = static_cast<unsigned char>(value[index]);
    if (byte >= ' ' && byte != '"' && byte != '\\') continue;
    constexpr const char* kDigits = "0123456789abcdef";
    const char escape[] = {'\\', 'u', '0', '0', kDigits[byte >> 4], kDigits[byte & 15]};
    Append(value + plain_start, index - plain_start);
    Append(escape, sizeof escape);
    plain_start = index + 1;
  }
  Append(value + plain_start, length - plain_start);
  Append('"');
  return *this;
}

MetadataRecord& MetadataRecord::Begin(const char* key, char bracket) {
  Key(key);
  Append(bracket);
  needs_comma_ = false;
  return *this;
}

MetadataRecord& MetadataRecord::End(char bracket) {
  Append(bracket);
  needs_comma_ = true;
  return *this;
}

void MetadataRecord::Key(const char* key) {
  if (needs_comma_) Append(',');
  needs_comma_ = true;
  if (key == nullptr) return;
  Append('"');
  Append(key, strlen(key));
  Append("\":", 2);
}

void MetadataRecord::Append(const char* bytes, size_t length) {
  if (length_ + length > capacity_) {
    if (borrowed_) return;
    char* larger = Allocate<char>(2 * (length_ + length));
    if (larger == nullptr) return;  // Recording has stopped, so this metadata record is never written.
    memcpy(larger, text_, length_);
    if (text_ != small_) free(text_);
    text_ = larger;
    capacity_ = 2 * (length_ + length);
  }
  memcpy(text_ + length_, bytes, length);
  length_ += length;
}

void MetadataRecord::Write() {
  Append("}\n", 2);
  if (!IsRecording()) return;
  const Lock lock(journal_mutex);
  const uint64_t stages = (journal.size() % format::kStageBytes + length_) / format::kStageBytes;
  if (stages > 0 && !ClaimSpaceForMetadata(stages * format::kStageBytes))
    return StopRecording(format::kOverBudget);
  journal.Append(text_, length_);
  journal.Commit();
}

}  // namespace rankscope::probe
