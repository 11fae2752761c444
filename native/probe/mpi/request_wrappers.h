#pragma once

// The bodies of the calls that start, await or give up requests.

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

int Cancel(const Intercepted& mpi, Caller caller, MPI_Request* handle);
int RequestFree(const Intercepted& mpi, Caller caller, MPI_Request* handle);

}  // namespace rankscope::probe::mpi
