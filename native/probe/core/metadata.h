#pragma once

#include "probe/core/basics.h"

namespace rankscope::probe {

// One line of JSON in the metadata journal, which holds what is rare and never sampled: sites, datatypes, and
// the creation and release of objects. Inside a list, pass a null key.
//
//   MetadataRecord("communicator.named").Number("id", 3).Text("name", name).Write();
class RANKSCOPE_EXPORT MetadataRecord {
 public:
  explicit MetadataRecord(const char* kind);
  // Builds the record in `memory`, which is safe in a signal handler. Such a record is not for the journal:
  // end it with Finish().
  MetadataRecord(const char* kind, char* memory, size_t capacity);
  ~MetadataRecord();
  MetadataRecord(const MetadataRecord&) = delete;
  MetadataRecord& operator=(const MetadataRecord&) = delete;

  MetadataRecord& Number(const char* key, int64_t value);
  MetadataRecord& Flag(const char* key, bool value);
  // As a string, "0x…", since JSON numbers cannot hold 64 bits.
  MetadataRecord& Hex(const char* key, uint64_t value);
  MetadataRecord& Text(const char* key, const char* value) { return Text(key, value, strlen(value)); }
  MetadataRecord& Text(const char* key, const char* value, size_t length);
  MetadataRecord& BeginList(const char* key) { return Begin(key, '['); }
  MetadataRecord& EndList() { return End(']'); }
  MetadataRecord& BeginObject(const char* key) { return Begin(key, '{'); }
  MetadataRecord& EndObject() { return End('}'); }
  void Write();
  // Closes the JSON object and returns its length.
  size_t Finish() { return EndObject().length_; }
  size_t room() const { return capacity_ - length_; }

 private:
  MetadataRecord& Begin(const char* key, char bracket);
  MetadataRecord& End(char bracket);
  void Key(const char* key);
  void Append(const char* bytes, size_t length);
  void Append(char character) { Append(&character, 1); }

  char small_[512];
  char* text_ = small_;
  size_t length_ = 0;
  size_t capacity_ = sizeof small_;
  bool needs_comma_ = false;
  bool borrowed_ = false;
};

// Call this before writing records of which a job can cause any number. Once they have used their share of
// the disk budget this is false, and the user is told that `what` ("OpenCL events"; a literal) go unlisted.
RANKSCOPE_EXPORT bool HasRoomForMetadata(const char* what);

// The same, with half the share, for records that must not crowd out the others. Give `bytes` for a record
// that may be large.
RANKSCOPE_EXPORT bool HasRoomForMinorMetadata(const char* what, uint64_t bytes = 0);

// Tells the user, once, that some `what` (a literal) go unlisted.
RANKSCOPE_EXPORT void NoteUnlisted(const char* what);

void OpenMetadata();

}  // namespace rankscope::probe
