#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "addon/otf2/records.h"

namespace rankscope::otf2 {

// One archive being written: events first, then definitions. Call one method at a time.
class Archive {
 public:
  Archive(const std::string& folder, const std::string& name, uint64_t largest_group);
  Archive(const Archive&) = delete;
  Archive& operator=(const Archive&) = delete;

  void WriteEvents(uint64_t location, const std::vector<double>& rows);
  // Writes the location's files and frees its memory. Each location needs this once, even one without events.
  void CloseLocation(uint64_t location);
  void Define(const std::vector<Definition>& definitions);
  void Describe(const std::string& description, bool complete);
  void Close();

 private:
  OTF2_Archive* archive_ = nullptr;
  std::map<uint64_t, OTF2_EvtWriter*> writers_;
};

}  // namespace rankscope::otf2
