! The same calls through mpif.h, `use mpi` or `use mpi_f08`, as BINDING is 77, 90 or 2008.
program bindings
#if BINDING == 2008
  use mpi_f08
#elif BINDING == 90
  use mpi
#endif
  implicit none
#if BINDING == 77
  include 'mpif.h'
#endif
#if BINDING == 2008
  type(MPI_Request) :: requests(2)
#else
  integer :: requests(2)
#endif
  integer :: rank, error, step, ranks(2), own(1)
  double precision :: mine(2), theirs(2)

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  do step = 1, 3
    mine = [rank + 0.5d0, dble(step)]
    call MPI_Irecv(theirs, 2, MPI_DOUBLE_PRECISION, 1 - rank, 0, MPI_COMM_WORLD, requests(1), error) ! RECEIVE
    call MPI_Isend(mine, 2, MPI_DOUBLE_PRECISION, 1 - rank, 0, MPI_COMM_WORLD, requests(2), error)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
    call MPI_Allreduce(mine, theirs, 2, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error) ! SUM
    call MPI_Allreduce(mine, theirs, 2, MPI_DOUBLE_PRECISION, MPI_MAX, MPI_COMM_WORLD, error) ! LARGEST
  end do
  own = rank
  call MPI_Allgatherv(own, 1, MPI_INTEGER, ranks, [1, 1], [0, 1], MPI_INTEGER, MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
end program bindings
