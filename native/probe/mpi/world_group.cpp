#include "probe/mpi/world_group.h"

namespace rankscope::probe::mpi {
namespace {

struct OpenedSession {
  Session session;
  OpenedSession* next;
};

Mutex mutex;
MPI_Comm world;  // Zero unless it is open.
OpenedSession* sessions;

}  // namespace

WorldGroup::WorldGroup() : lock_(mutex, library.threads_overlap) {
  int result = MPI_ERR_OTHER;
  if (world != MPI_Comm{}) {
    result = library.Comm_group(world, &group_);
  } else if (sessions != nullptr) {
    result = library.Group_from_session_pset(sessions->session, "mpi://WORLD", &group_);
  }
  if (result != MPI_SUCCESS) group_ = {};
}

WorldGroup::~WorldGroup() {
  if (*this) library.Group_free(&group_);
}

void WorldGroup::OpenWorld() {
  const MPI_Comm handle = MPI_COMM_WORLD;
  const Lock lock(mutex);
  world = handle;
}

void WorldGroup::CloseWorld() {
  const Lock lock(mutex);
  world = {};
}

void WorldGroup::OpenSession(Session session) {
  auto* opened = Allocate<OpenedSession>();
  if (opened == nullptr) return;
  const Lock lock(mutex);
  *opened = {session, sessions};
  sessions = opened;
}

void WorldGroup::CloseSession(Session session) {
  const Lock lock(mutex);
  OpenedSession** link = &sessions;
  while (*link != nullptr && (*link)->session != session) link = &(*link)->next;
  OpenedSession* closed = *link;
  if (closed == nullptr) return;
  *link = closed->next;
  free(closed);
}

}  // namespace rankscope::probe::mpi
