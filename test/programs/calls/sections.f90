! Correct. MPICH's mpi_f08 makes a datatype for each array section; the program makes one of its own.
program sections
  use mpi_f08
  implicit none
  integer :: rank, step, grid(4, 4), counts(2)
  type(MPI_Datatype) :: pair, types(2)

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  grid = reshape([(step, step = 1, 16)], [4, 4])
  call MPI_Type_contiguous(2, MPI_INTEGER, pair)
  call MPI_Type_commit(pair)
  call MPI_Bcast(grid, 1, pair, 0, MPI_COMM_WORLD)
  call MPI_Type_free(pair)
  do step = 1, 3
    if (rank == 0) call MPI_Send(grid(2, :), 4, MPI_INTEGER, 1, 0, MPI_COMM_WORLD)
    if (rank == 1) call MPI_Recv(grid(3, :), 4, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
  end do
  counts = 1
  types = MPI_INTEGER
  call MPI_Alltoallw(grid(:, 1), counts, [0, 4], types, grid(:, 2), counts, [0, 4], types, MPI_COMM_WORLD)
  call MPI_Finalize()
end program sections
