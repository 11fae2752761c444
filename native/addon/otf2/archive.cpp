#include "addon/otf2/archive.h"

#include <algorithm>
#include <utility>

namespace rankscope::otf2 {
namespace {

constexpr uint64_t kBytesPerMember = 10;

OTF2_FlushType AlwaysFlush(void*, OTF2_FileType, OTF2_LocationRef, void*, bool) { return OTF2_FLUSH; }

// Without a post-flush callback, the library does not record its flushes as events of the job.
constexpr OTF2_FlushCallbacks kFlushing = {AlwaysFlush, nullptr};

}  // namespace

Archive::Archive(const std::string& folder, const std::string& name, uint64_t largest_group) {
  // Each location needs one event chunk and one definition chunk, and a definition must fit into one chunk.
  const uint64_t definition_chunk =
      std::clamp<uint64_t>(kBytesPerMember * largest_group, OTF2_CHUNK_SIZE_MIN, OTF2_CHUNK_SIZE_MAX);
  archive_ =
      Checked(OTF2(Archive_Open)(folder.c_str(), name.c_str(), OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                                 definition_chunk, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE));
  Check(OTF2(Archive_SetFlushCallbacks)(archive_, &kFlushing, nullptr));
  Check(OTF2(Archive_SetSerialCollectiveCallbacks)(archive_));
  Check(OTF2(Archive_SetCreator)(archive_, "RankScope"));
  Check(OTF2(Archive_OpenEvtFiles)(archive_));
  Check(OTF2(Archive_OpenDefFiles)(archive_));
}

void Archive::WriteEvents(uint64_t location, const std::vector<double>& rows) {
  OTF2_EvtWriter*& writer = writers_[location];
  if (writer == nullptr) writer = Checked(OTF2(Archive_GetEvtWriter)(archive_, location));
  for (size_t row = 0; row + kEventNumbers <= rows.size(); row += kEventNumbers) {
    Check(EventKinds().at(static_cast<size_t>(rows[row])).write(writer, &rows[row + 1]));
  }
}

void Archive::CloseLocation(uint64_t location) {
  WriteEvents(location, {});
  Check(OTF2(Archive_CloseEvtWriter)(archive_, writers_.extract(location).mapped()));
  Check(OTF2(Archive_CloseDefWriter)(archive_, Checked(OTF2(Archive_GetDefWriter)(archive_, location))));
}

void Archive::Define(const std::vector<Definition>& definitions) {
  OTF2_GlobalDefWriter* writer = Checked(OTF2(Archive_GetGlobalDefWriter)(archive_));
  for (const Definition& definition : definitions) Write(writer, definition);
}

void Archive::Describe(const std::string& description, bool complete) {
  Check(OTF2(Archive_SetDescription)(archive_, description.c_str()));
  Check(OTF2(Archive_SetBoolProperty)(archive_, "RANKSCOPE::COMPLETE", complete, true));
}

void Archive::Close() {
  if (archive_ != nullptr) Check(OTF2(Archive_Close)(std::exchange(archive_, nullptr)));
}

}  // namespace rankscope::otf2
