// Polls in tight loops, in which a message to itself arrives after another number of polls each time. Prints
// how many polls of each function it made. The array of requests has another length each time too.
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { ROUNDS = 70, MOST = 35 };
static long polls;
static int received;

// Sends the round's message once it has been polled for often enough.
static int goes_on(int round, int* count, int found) {
  if (!found && ++*count == 300 + round) MPI_Bsend(&round, 1, MPI_INT, 0, round, MPI_COMM_SELF);
  polls += !found;
  return !found;
}

#define POLL(name, post, poll, finish)                                                        \
  polls = 0;                                                                                  \
  for (int round = 0; round < ROUNDS; round++) {                                              \
    const int length = 1 + round % MOST, place = (round < MOST ? round * 5 / 8 : length - 1); \
    MPI_Request requests[MOST];                                                               \
    for (int index = 0; index < MOST; index++) requests[index] = MPI_REQUEST_NULL;            \
    if (post) MPI_Irecv(&received, 1, MPI_INT, 0, round, MPI_COMM_SELF, &requests[place]);    \
    for (int count = 0, found = 0; goes_on(round, &count, found);) poll;                      \
    finish;                                                                                   \
    if (received != round) MPI_Abort(MPI_COMM_WORLD, 1);                                      \
  }                                                                                           \
  printf("%s %ld\n", name, polls)

int main(int argc, char** argv) {
  static char room[1 << 16];
  int indices[MOST];
  MPI_Status statuses[MOST];
  MPI_Message message;
  MPI_Init(&argc, &argv);
  MPI_Buffer_attach(room, sizeof room);
  POLL("MPI_Test", 1, MPI_Test(&requests[place], &found, MPI_STATUS_IGNORE), );
  POLL("MPI_Testall", 1, MPI_Testall(length, requests, &found, statuses), );
  POLL("MPI_Testany", 1, MPI_Testany(length, requests, indices, &found, MPI_STATUS_IGNORE), );
  POLL("MPI_Testsome", 1, MPI_Testsome(length, requests, &found, indices, statuses), );
  POLL("MPI_Iprobe", 0, MPI_Iprobe(0, round, MPI_COMM_SELF, &found, statuses),
       MPI_Recv(&received, 1, MPI_INT, 0, statuses[0].MPI_TAG, MPI_COMM_SELF, MPI_STATUS_IGNORE));
  // A probe need not fill all of a status.
  memset(statuses, 0xff, sizeof statuses);
  POLL("MPI_Improbe", 0,
       MPI_Improbe(0, round, MPI_COMM_SELF, &found, &message, round % 2 ? statuses : MPI_STATUS_IGNORE),
       MPI_Mrecv(&received, 1, MPI_INT, &message, MPI_STATUS_IGNORE));
  return MPI_Finalize();
}
