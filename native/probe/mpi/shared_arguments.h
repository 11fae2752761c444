#pragma once

#include "probe/core/metadata.h"
#include "probe/mpi/checked_wrappers.h"

namespace rankscope::probe::mpi {

// The arguments of a collective that other ranks' arguments must agree with. It is written when it goes out
// of scope, and extension/features/misuse/shared-arguments.ts compares it. Names are those that the user
// reads.
class SharedArguments {
 public:
  // Make it before the call is counted among the collectives of `communicator`, which may be null.
  SharedArguments(const CallScope& scope, const Communicator* communicator);
  ~SharedArguments();
  SharedArguments(const SharedArguments&) = delete;
  SharedArguments& operator=(const SharedArguments&) = delete;

  // False if this call is not compared.
  explicit operator bool() const { return is_wanted_; }

  // These must be the same on all ranks.
  SharedArguments& Number(const char* name, int64_t value);
  SharedArguments& Flag(const char* name, int value) { return Text(name, value != 0 ? "true" : "false"); }
  SharedArguments& Text(const char* name, const char* value);
  SharedArguments& List(const char* name, const Ints& values, bool are_flags = false);

  // For an argument with a rule of its own.
  MetadataRecord& record() { return record_; }

 private:
  MetadataRecord record_{"arguments.shared"};
  bool is_wanted_;
};

uint64_t HashOfInts(const int* first, const int* end);

}  // namespace rankscope::probe::mpi
