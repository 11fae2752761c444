! Variables with the names of gdb's Fortran keywords, and a procedure with every kind of array argument.
module state
  implicit none
  type cell
    integer :: size, kind
    real(8), allocatable :: shape(:)
  end type
  integer :: rank, steps = 7
  real(8), allocatable :: field(:, :), unused(:)
contains
  subroutine relax(u, n, weights, open)
    real(8), intent(inout) :: u(:, :)
    integer, intent(in) :: n
    real(8), intent(in) :: weights(n), &
                           open(*)
    real(8) :: work(n)
    work = weights + open(1) ! BODY
    u(1, 1) = sum(work)
  end subroutine
end module

program names
  use mpi
  use state
  implicit none
  integer :: size, loc(3), real, mod, ierror, i
  type(cell) :: cells(2)
  double precision :: weights(3)

  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  call MPI_Comm_size(MPI_COMM_WORLD, size, ierror)
  loc = [10, 20, 30]
  real = 5
  mod = 6
  cells = [cell(1, 2, [0.5]), cell(3, 4, [1.5, 2.5 + rank])]
  allocate(field(0:999, 2000))
  field = 1.5
  field(998, 1999) = rank
  weights = [1, 2, 3]
  call relax(field(::2, :), 3, weights, weights) ! CALL
  size = size + 1 ! GROW
  call relax(field, 2, weights, weights) ! AGAIN
  print *, size, loc, real, mod, cells(2)%shape
  call MPI_Finalize(ierror)
end program
