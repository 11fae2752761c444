program bounds
  use mpi
  implicit none
  type point
    integer :: id
    real(8) :: at(2)
  end type
  integer :: rank, ierror, i
  integer, target :: grid(2, 0:2)
  integer, pointer :: column(:)
  real(8), allocatable :: u(:), later(:)
  type(point) :: points(2)

  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  allocate(u(-1:rank))
  u = [(i + rank * 10, i = -1, rank)]
  grid = reshape([1, 2, 3, 4, 5, 6], [2, 3])
  column => grid(:, 1)
  points = [point(1, [0.5, 1.5]), point(2, [2.5, 3.5])]
  call look(grid(1, :), u)
  allocate(later(3))
  call MPI_Finalize(ierror)
contains
  subroutine look(row, whole)
    integer :: row(:)
    real(8) :: whole(:)
    call MPI_Barrier(MPI_COMM_WORLD, ierror) ! READY
  end subroutine
end program
