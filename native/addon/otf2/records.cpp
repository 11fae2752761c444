#include "addon/otf2/records.h"

#include <algorithm>
#include <limits>
#include <map>
#include <stdexcept>
#include <utility>

namespace rankscope::otf2 {
namespace {

// A damaged recording may give any number.
uint64_t ToUnsigned(double number) {
  if (number == std::numeric_limits<double>::infinity()) return OTF2_UNDEFINED_UINT64;
  return number > 0 ? static_cast<uint64_t>(std::min(number, 0x1p63)) : 0;
}

template <class... Parameters, class Function, size_t... kIndices>
OTF2_ErrorCode CallWithNumbers(Function function, const double* numbers, std::index_sequence<kIndices...>) {
  return function(static_cast<Parameters>(ToUnsigned(numbers[kIndices]))...);
}

template <class... Parameters>
auto EventWriter(OTF2_ErrorCode (*write)(OTF2_EvtWriter*, OTF2_AttributeList*, Parameters...)) {
  static_assert(sizeof...(Parameters) < kEventNumbers);
  return [write](OTF2_EvtWriter* writer, const double* numbers) {
    return CallWithNumbers<Parameters...>(
        [&](Parameters... values) { return write(writer, nullptr, values...); }, numbers,
        std::index_sequence_for<Parameters...>());
  };
}

using DefinitionWriter = std::function<OTF2_ErrorCode(OTF2_GlobalDefWriter*, const Definition&)>;

template <class... Parameters>
DefinitionWriter WriterOf(OTF2_ErrorCode (*write)(OTF2_GlobalDefWriter*, Parameters...)) {
  return [write](OTF2_GlobalDefWriter* writer, const Definition& definition) {
    if (definition.numbers.size() != sizeof...(Parameters)) return OTF2_ERROR_INVALID_ARGUMENT;
    return CallWithNumbers<Parameters...>([&](Parameters... values) { return write(writer, values...); },
                                          definition.numbers.data(),
                                          std::index_sequence_for<Parameters...>());
  };
}

OTF2_ErrorCode WriteString(OTF2_GlobalDefWriter* writer, const Definition& string) {
  return OTF2(GlobalDefWriter_WriteString)(writer, ToUnsigned(string.numbers.at(0)), string.text.c_str());
}

OTF2_ErrorCode WriteGroup(OTF2_GlobalDefWriter* writer, const Definition& group) {
  constexpr size_t kFirstMember = 5;
  if (group.numbers.size() < kFirstMember) return OTF2_ERROR_INVALID_ARGUMENT;
  std::vector<uint64_t> all(group.numbers.size());
  std::transform(group.numbers.begin(), group.numbers.end(), all.begin(), ToUnsigned);
  return OTF2(GlobalDefWriter_WriteGroup)(writer, all[0], all[1], all[2], all[3], all[4],
                                          all.size() - kFirstMember, all.data() + kFirstMember);
}

}  // namespace

// clang-format off
#define EVENT(name) {#name, EventWriter(OTF2(EvtWriter_##name))}
#define DEFINITION(name) {#name, WriterOf(OTF2(GlobalDefWriter_Write##name))}
// clang-format on

const std::vector<EventKind>& EventKinds() {
  static const std::vector<EventKind> kinds = {
      EVENT(Enter),
      EVENT(Leave),
      EVENT(ParameterUnsignedInt),
      EVENT(MpiSend),
      EVENT(MpiIsend),
      EVENT(MpiIsendComplete),
      EVENT(MpiRecv),
      EVENT(MpiIrecvRequest),
      EVENT(MpiIrecv),
      EVENT(MpiRequestCancelled),
      EVENT(MpiCollectiveBegin),
      EVENT(MpiCollectiveEnd),
      EVENT(NonBlockingCollectiveRequest),
      EVENT(NonBlockingCollectiveComplete),
  };
  return kinds;
}

void Write(OTF2_GlobalDefWriter* writer, const Definition& definition) {
  static const std::map<std::string, DefinitionWriter> writers = {
      {"String", WriteString},    {"Group", WriteGroup}, DEFINITION(ClockProperties), DEFINITION(Paradigm),
      DEFINITION(SystemTreeNode), DEFINITION(Location),  DEFINITION(LocationGroup),   DEFINITION(Region),
      DEFINITION(Parameter),      DEFINITION(Comm),      DEFINITION(InterComm),
  };
  Check(writers.at(definition.kind)(writer, definition));
}

}  // namespace rankscope::otf2
