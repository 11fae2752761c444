#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "addon/reader/capture_index.h"
#include "addon/reader/repeats.h"

namespace rankscope::reader {

struct Capture {
  uint64_t id;
  format::Call call;
  format::Buffer buffer;
  std::vector<format::Block> blocks;
  std::vector<uint8_t> bytes;   // The leading bytes, as many as were asked for.
  uint64_t bytes_position = 0;  // In the history, unless it is a recent one.
};

// One process's captures: those in its history, by position, and its threads' recent ones.
class CaptureStore {
 public:
  // Notes how far the history goes at this refresh, and forgets what was evicted.
  void Update(Journal& history, uint32_t refresh);

  // Indexes the history as far as the last Update. Damaged stretches are passed over and named in `damage`.
  void Index(Journal& history, std::vector<std::string>& damage);
  bool is_indexed() const { return unindexed_.empty(); }

  // `first_serial` numbers the first of `captures` among all that the thread has made. Call Index first.
  void SetRecent(uint32_t thread, uint64_t first_serial, const std::vector<format::RecentCapture>& captures);

  // Loads a capture with up to `length` of its leading bytes. Empty if it has been evicted.
  std::optional<Capture> Load(Journal& history, uint64_t id, uint64_t length) const;

  // Copies up to `length` bytes of a capture from `offset`, and returns how many. Empty if it has been
  // evicted.
  std::optional<uint64_t> Copy(Journal& history, uint64_t id, uint64_t offset, uint8_t* into,
                               uint64_t length) const;

  // Loads each of the captures by its id, with few reads. One that has been evicted is left as it is.
  void LoadEach(Journal& history, std::vector<Capture*> captures, uint64_t length) const;

  const CaptureIndex& index() const { return index_; }
  const std::vector<Segment>& segments() const { return segments_; }
  uint64_t missing_bytes() const;
  // Null if it has been evicted.
  const Segment* SegmentAt(uint64_t position) const;

 private:
  std::optional<Capture> Load(Journal& history, Repeats& repeats, uint64_t id, uint64_t length) const;
  void Scan(Journal& history, const Segment& segment);
  uint32_t ArrivalAt(uint64_t position) const;
  // Reads, in one go, the first of the ascending `ids` and those close behind it. Returns how many those are.
  size_t Preload(Journal& history, const uint64_t* ids, size_t count, uint64_t length) const;

  CaptureIndex index_;
  std::vector<Segment> segments_;
  uint64_t scanned_ = 0;
  uint32_t refresh_ = 0;
  // From where the history ended at a refresh, to that refresh.
  std::map<uint64_t, uint32_t> unindexed_;
  std::map<uint64_t, format::RecentCapture> recent_;
};

}  // namespace rankscope::reader
