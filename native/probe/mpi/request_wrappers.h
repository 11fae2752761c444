#pragma once

// The bodies of the calls that start, await or probe for communication.

#include "probe/mpi/interception.h"

namespace rankscope::probe::mpi {

int Start(const Intercepted& mpi, Caller caller, MPI_Request* handle);
int Startall(const Intercepted& mpi, Caller caller, int count, MPI_Request* handles);

int Wait(const Intercepted& mpi, Caller caller, MPI_Request* handle, MPI_Status* wanted);
int Waitall(const Intercepted& mpi, Caller caller, int count, MPI_Request* handles, MPI_Status* wanted);
int Waitany(const Intercepted& mpi, Caller caller, int count, MPI_Request* handles, int* index,
            MPI_Status* wanted);
int Waitsome(const Intercepted& mpi, Caller caller, int count, MPI_Request* handles, int* done, int* indices,
             MPI_Status* wanted);

// The last three also serve MPI_Request_get_status_all and its variants, which do not free the requests.
int Test(const Intercepted& mpi, Caller caller, MPI_Request* handle, int* flag, MPI_Status* wanted);
int Testall(const Intercepted& mpi, Caller caller, int count, MPI_Request* handles, int* flag,
            MPI_Status* wanted);
int Testany(const Intercepted& mpi, Caller caller, int count, MPI_Request* handles, int* index, int* flag,
            MPI_Status* wanted);
int Testsome(const Intercepted& mpi, Caller caller, int count, MPI_Request* handles, int* done, int* indices,
             MPI_Status* wanted);

int RequestGetStatus(const Intercepted& mpi, Caller caller, MPI_Request handle, int* flag,
                     MPI_Status* wanted);
// Returns the answer, and no error code.
int RequestIsComplete(const Intercepted& mpi, Caller caller, MPI_Request handle);
int Cancel(const Intercepted& mpi, Caller caller, MPI_Request* handle);
int RequestFree(const Intercepted& mpi, Caller caller, MPI_Request* handle);

int Probe(const Intercepted& mpi, Caller caller, int source, int tag, MPI_Comm comm, MPI_Status* wanted);
int Iprobe(const Intercepted& mpi, Caller caller, int source, int tag, MPI_Comm comm, int* flag,
           MPI_Status* wanted);
int Mprobe(const Intercepted& mpi, Caller caller, int source, int tag, MPI_Comm comm, MPI_Message* message,
           MPI_Status* wanted);
int Improbe(const Intercepted& mpi, Caller caller, int source, int tag, MPI_Comm comm, int* flag,
            MPI_Message* message, MPI_Status* wanted);

}  // namespace rankscope::probe::mpi
