#include "probe/mpi/shared_arguments.h"

namespace rankscope::probe::mpi {
namespace {

constexpr uint64_t kCallsOfSite = 64;
constexpr int kListedValues = 16;

}  // namespace

SharedArguments::SharedArguments(const CallScope& scope, const Communicator* communicator)
    : is_wanted_(communicator != nullptr && communicator->members.size > 1 &&
                 scope.site().calls < kCallsOfSite &&
                 HasRoomForMinorMetadata("arguments that ranks must agree on")) {
  if (!is_wanted_) return;
  record_.Number("site", scope.site().id).Hex("communicator", communicator->identity);
  record_.Number("sequence", static_cast<int64_t>(communicator->collectives + 1));
  // The two groups of an intercommunicator each have their own arguments.
  const IntList& members = communicator->members;
  record_.Number("leader", members.items[0]).Number("size", members.size).Number("rank", communicator->rank);
}

SharedArguments::~SharedArguments() {
  if (is_wanted_) record_.Write();
}

SharedArguments& SharedArguments::Number(const char* name, int64_t value) {
  if (is_wanted_) record_.Number(name, value);
  return *this;
}

SharedArguments& SharedArguments::Text(const char* name, const char* value) {
  if (is_wanted_) record_.Text(name, value);
  return *this;
}

SharedArguments& SharedArguments::List(const char* name, const Ints& values, bool are_flags) {
  if (!is_wanted_) return *this;
  record_.BeginList(name);
  for (int index = 0; index < Min(values.size(), kListedValues); ++index) {
    if (are_flags) {
      record_.Flag(nullptr, values[index] != 0);
    } else {
      record_.Number(nullptr, values[index]);
    }
  }
  if (values.size() > kListedValues && !are_flags)
    record_.Hex(nullptr, HashOfInts(values.begin(), values.end()));
  record_.EndList();
  return *this;
}

uint64_t HashOfInts(const int* first, const int* end) {
  uint64_t hash = 0;
  for (; first != end; ++first) hash = Hash(hash, *first);
  return hash;
}

}  // namespace rankscope::probe::mpi
