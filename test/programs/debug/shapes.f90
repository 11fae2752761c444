program shapes
  use mpi
  implicit none
  type point
    integer :: id
    real(8) :: at(2)
  end type
  integer :: rank, ierror, i, grid(2, 0:2)
  real(8), allocatable :: u(:)
  real(8) :: total
  character(len=5) :: word
  type(point) :: points(2)

  call MPI_Init(ierror) ! FIRST
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  allocate(u(-1:2))
  u = [(i + rank * 10, i = -1, 2)]
  grid = reshape([1, 2, 3, 4, 5, 6], [2, 3])
  word = 'hello'
  points = [point(1, [0.5, 1.5]), point(2, [2.5, 3.5])]
  do i = 1, 3
    total = i ! LOOP
  end do
  if (rank == 1) u(0) = sqrt(-u(1))
  call MPI_Allreduce(u(0), total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, ierror) ! SUM
  total = 0 ! LAST
  call MPI_Finalize(ierror)
end program
