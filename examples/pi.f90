! Pi by the midpoint rule, with twice as many intervals in each round.
!
!   mpirun -n 4 ./pi
program pi
  use, intrinsic :: iso_fortran_env, only: real64
  use mpi_f08
  implicit none
  integer :: rank, ranks, round, intervals, i
  real(real64) :: share, estimate

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)

  do round = 1, 16
    if (rank == 0) intervals = 2**round
    call MPI_Bcast(intervals, 1, MPI_INTEGER, 0, MPI_COMM_WORLD)
    share = 0
    do i = rank + 1, intervals, ranks
      share = share + 4 / (1 + ((i - 0.5_real64) / intervals)**2) / intervals
    end do
    call MPI_Reduce(share, estimate, 1, MPI_DOUBLE_PRECISION, MPI_SUM, 0, MPI_COMM_WORLD)
    if (rank == 0) print '(i6, " intervals: ", f14.12)', intervals, estimate
  end do

  call MPI_Finalize()
end program pi
