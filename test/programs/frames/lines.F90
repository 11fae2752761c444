! gfortran gives most of these calls the line of another statement. CALL marks each call that is made.
module Comm
#ifdef F08
  use mpi_f08
#else
  use mpi
#endif
  implicit none
  interface GlobalSum
    module procedure SumReal, SumInteger
  end interface
contains
  subroutine SumReal(x, ierr)
    double precision :: x
    integer, intent(out) :: ierr
    call MPI_Allreduce(MPI_IN_PLACE, x, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, ierr)
  end subroutine
  subroutine SumInteger(n, ierr)
    integer :: n
    integer, intent(out) :: ierr
    call MPI_Allreduce(MPI_IN_PLACE, n, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierr)
  end subroutine
end module

program Lines
  use Comm
  implicit none
#ifdef F08
  type(MPI_Request) :: first, second
#else
  integer :: first, second
#endif
  integer :: rank, ierr, step, cells
  double precision :: mass, energy
  call MPI_Init(ierr) ! CALL
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr) ! CALL
  first = MPI_REQUEST_NULL; second = MPI_REQUEST_NULL
  mass = 1; energy = 2; cells = 3
  if (rank == 0) then
    call MPI_Wait(first, MPI_STATUS_IGNORE, ierr) ! CALL
    call MPI_Wait(second, & ! call MPI_Wait(
      ! between the lines
      MPI_STATUS_IGNORE, ierr) ! CALL
  else
    call MPI_Wait(second, MPI_STATUS_IGNORE, ierr)
  end if
  do step = 1, 2
    call MPI_Wait(first, MPI_STATUS_IGNORE, ierr) ! CALL
    call MPI_Wait(second, MPI_STATUS_IGNORE, ierr) ! CALL
  end do
  call GlobalSum(mass, ierr) ! CALL mass
  call GlobalSum(cells, ierr) ! CALL cells
  call GlobalSum(energy, ierr) ! CALL energy
  call MPI_Finalize(ierr) ! CALL
end program
