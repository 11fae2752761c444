#pragma once

#include <vector>

#include "addon/screen/tables.h"
#include "format/event.h"

namespace rankscope::screen {

struct Event {
  format::EventRecord record;
  std::vector<format::Block> blocks;
  const Process* process;
  uint64_t order;  // Grows with each event of its process.
  // Of a posting, as indexes into the tables.
  uint32_t site;
  uint32_t communicator;

  bool Has(format::EventFlags flag) const { return (record.flags & flag) != 0; }
};

struct Amount {
  double bytes;
  uint32_t signature;

  bool operator==(const Amount& other) const { return bytes == other.bytes && FitsInto(other); }
  bool FitsInto(const Amount& room) const {
    return bytes == 0 || (bytes <= room.bytes && signature == room.signature);
  }
};

// Of an EventSide or a Block. Empty if its datatype is not known.
template <class Counted>
std::optional<Amount> AmountOf(const Tables& tables, const Process& process, const Counted& counted) {
  const auto index = counted.datatype == 0 ? std::nullopt : Find(process.datatypes, counted.datatype);
  if (!index) return std::nullopt;
  const Datatype& datatype = tables.datatypes.at(*index);
  return Amount{static_cast<double>(counted.count) * datatype.size, datatype.signature};
}

}  // namespace rankscope::screen
