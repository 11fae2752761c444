! The same as main_job.c.
program main_job
  use, intrinsic :: ieee_arithmetic
  implicit none
  include 'mpif.h'
  integer :: rank, step, request, error
  double precision :: edge(3), halo(4), mine(2), total(2)

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  do step = 1, 10
    edge = [dble(rank), dble(step), -0.5d0]
    call MPI_Irecv(halo, 4, MPI_DOUBLE_PRECISION, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, request, error) ! RECEIVE
    call MPI_Send(edge, 3, MPI_DOUBLE_PRECISION, 1 - rank, step, MPI_COMM_WORLD, error)
    call MPI_Wait(request, MPI_STATUS_IGNORE, error)
  end do
  mine = [halo(2), 1d0]
  if (rank == 1) mine(2) = ieee_value(1d0, ieee_quiet_nan)
  call MPI_Allreduce(mine, total, 2, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error) ! SUM
  if (rank == 0) print '(a, i0)', 'sum ', int(total(1))
  call MPI_Finalize(error)
end program
