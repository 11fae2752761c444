// Correct. With "strict_finalize", MPICH refuses to finalize a session that still has a group.
#include <mpi.h>

static MPI_Session open_session(void) {
  MPI_Session session;
  MPI_Info info;
  MPI_Info_create(&info);
  MPI_Info_set(info, "strict_finalize", "1");
  MPI_Session_init(info, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Info_free(&info);
  return session;
}

static void use_and_finalize(MPI_Session session) {
  MPI_Group group;
  MPI_Comm comm;
  int value = 1;
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "sessions", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  MPI_Group_free(&group);
  MPI_Bcast(&value, 1, MPI_INT, 1, comm);
  MPI_Comm_free(&comm);
  MPI_Session_finalize(&session);
}

int main(void) {
  const MPI_Session first = open_session(), second = open_session();
  use_and_finalize(first);
  use_and_finalize(second);
}
