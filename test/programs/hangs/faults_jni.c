// The native methods of Faults.java.
#include <mpi.h>
#include <stddef.h>

void Java_Faults_start(void) { MPI_Init(NULL, NULL); }

void Java_Faults_finish(void* environment, void* owner, unsigned char crash) {
  if (crash) *(volatile int*)NULL = 1;  // HERE
  MPI_Finalize();
}
