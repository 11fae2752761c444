#include "probe/mpi/world.h"

#include "probe/core/launcher.h"
#include "probe/core/metadata.h"
#include "probe/core/process.h"
#include "probe/mpi/communicators.h"
#include "probe/mpi/operators.h"
#include "probe/mpi/predefined_types.h"
#include "probe/mpi/shared_requests.h"
#include "probe/mpi/world_group.h"

namespace rankscope::probe::mpi {
namespace {

// Only the first start of MPI counts.
void Join() {
  static bool joined;
  int rank = 0;
  int size = 0;
  {
    const WorldGroup world;
    if (!world || joined) return;
    joined = true;
    library.Group_rank(world.get(), &rank);
    library.Group_size(world.get(), &size);
  }
  ShareBudgetAmong(size);
  const uint64_t milliseconds = (Ticks() - process.state->header.start_ticks) / process.ticks_per_millisecond;
  MetadataRecord metadata("mpi.joined");
  metadata.Number("rank", rank)
      .Number("size", size)
      .Number("milliseconds", static_cast<int64_t>(milliseconds));
  metadata.Write();
  ListPredefinedTypes();
  AddPredefinedOperators();
}

}  // namespace

void AnnounceLibrary() {
  char version[MPI_MAX_LIBRARY_VERSION_STRING] = {};
  int length = 0;
  library.Get_library_version(version, &length);
  MetadataRecord metadata("mpi.starting");
  metadata.Text("family", kFamily).Text("version", version, strcspn(version, "\n"));
  const Launcher launcher = LauncherFromEnvironment(library.made_from_mpich ? "pmi" : "openmpi");
  if (launcher.family != nullptr) {
    metadata.BeginObject("launcher").Text("family", launcher.family);
    metadata.Number("size", launcher.size)
        .Number("rank", launcher.rank)
        .Text("job", launcher.job)
        .EndObject();
  }
  DescribeLaunch(metadata, launcher);
  metadata.Write();
  // Without it, the host cannot tell that no NaN was sent from that none was looked for.
  MetadataRecord("message.searching").Write();
}

void JoinWorld() {
  int level = MPI_THREAD_SINGLE;
  library.Query_thread(&level);
  if (level == MPI_THREAD_MULTIPLE) library.threads_overlap = true;
  int* largest_tag = nullptr;
  int found = 0;
  library.Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, static_cast<void*>(&largest_tag), &found);
  if (found != 0) library.largest_tag = *largest_tag;
  library.usable = true;
  FindSharedRequests(true);
  WorldGroup::OpenWorld();
  Join();
  AddBuiltInCommunicator(MPI_COMM_WORLD, "MPI_COMM_WORLD");
  AddBuiltInCommunicator(MPI_COMM_SELF, "MPI_COMM_SELF");
  MPI_Comm parent{};
  library.Comm_get_parent(&parent);
  AddCommunicator(parent, Origin::kBridge, nullptr, 0, 0);
}

void JoinSession(Session session) {
  if (library.completed_request_span == 0) FindSharedRequests(false);
  library.threads_overlap = library.usable = library.has_sessions = true;
  WorldGroup::OpenSession(session);
  Join();
}

}  // namespace rankscope::probe::mpi
