! Joins the ranks' digits, and only if it is given Fortran's own handle of the datatype.
subroutine join(first, second, count, datatype)
  use mpi
  integer :: count, datatype, first(count), second(count)
  if (datatype == MPI_INTEGER) second = 10 * first + second
end subroutine

program user_op
  use mpi
  external join
  integer :: rank, op, joined, error
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Op_create(join, .false., op, error)
  call MPI_Allreduce(rank + 1, joined, 1, MPI_INTEGER, op, MPI_COMM_WORLD, error)
  call MPI_Op_free(op, error)
  call MPI_Finalize(error)
end program
