! Two lines make the same call, with the same arguments, through the same frame of the binding.
program repeats
  use mpi
  implicit none
  integer :: round, total, error
  call MPI_Init(error)
  do round = 1, 12000
    call MPI_Allreduce(round, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
    if (mod(round, 2) == 0) call MPI_Allreduce(round, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  end do
  call MPI_Finalize(error)
end program
