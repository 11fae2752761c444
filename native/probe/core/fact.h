#pragma once

#include "probe/core/basics.h"

namespace rankscope::probe {

// One line of JSON in the facts journal, which holds what is rare and never thinned: sites, datatypes and the
// lives of objects. Inside a list, pass a null key.
//
//   Fact("communicator.named").Number("id", 3).Text("name", name).Write();
class RANKSCOPE_EXPORT Fact {
 public:
  explicit Fact(const char* kind);
  // Builds it in `memory`, which a signal handler may do. It is not for the journal: end it with Finish().
  Fact(const char* kind, char* memory, size_t capacity);
  ~Fact();
  Fact(const Fact&) = delete;
  Fact& operator=(const Fact&) = delete;

  Fact& Number(const char* key, int64_t value);
  Fact& Flag(const char* key, bool value);
  // As a string, "0x…", since JSON numbers cannot hold 64 bits.
  Fact& Hex(const char* key, uint64_t value);
  Fact& Text(const char* key, const char* value) { return Text(key, value, strlen(value)); }
  Fact& Text(const char* key, const char* value, size_t length);
  Fact& BeginList(const char* key) { return Begin(key, '['); }
  Fact& EndList() { return End(']'); }
  Fact& BeginObject(const char* key) { return Begin(key, '{'); }
  Fact& EndObject() { return End('}'); }
  void Write();
  // Returns its length.
  size_t Finish() { return EndObject().length_; }
  size_t room() const { return capacity_ - length_; }

 private:
  Fact& Begin(const char* key, char bracket);
  Fact& End(char bracket);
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

// Ask before writing facts of which a job can cause any number. Once they have used their share of the disk
// budget this is false, and the user is told that `what` ("OpenCL events"; a literal) go unlisted.
RANKSCOPE_EXPORT bool HasRoomForFacts(const char* what);

// The same, with half the share, for facts that must not crowd out the others. Give `bytes` for a fact that
// may be large.
RANKSCOPE_EXPORT bool HasRoomForMinorFacts(const char* what, uint64_t bytes = 0);

// Tells the user, once, that some `what` (a literal) go unlisted.
RANKSCOPE_EXPORT void NoteUnlisted(const char* what);

void OpenFacts();

}  // namespace rankscope::probe
