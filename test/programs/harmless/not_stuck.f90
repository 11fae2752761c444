! Correct. Rank 1 sends from an attribute callback of MPI_Finalize, once the file $LATE_UNTIL exists.
subroutine flush_results(comm, key, attribute, extra, error)
  use mpi
  integer :: comm, key, error
  integer(kind=MPI_ADDRESS_KIND) :: attribute, extra
  character(len=4096) :: gate
  call get_environment_variable('LATE_UNTIL', gate)
  do while (access(gate, 'r') /= 0)
    call sleep(1)
  end do
  call MPI_Send(7, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, error)
end subroutine

program not_stuck
  use mpi
  external :: flush_results
  integer :: rank, key, value, error
  integer(kind=MPI_ADDRESS_KIND) :: none = 0
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  if (rank == 1) then
    call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, flush_results, key, none, error)
    call MPI_Comm_set_attr(MPI_COMM_SELF, key, none, error)
  else
    call MPI_Recv(value, 1, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  end if
  call MPI_Finalize(error)
end program
