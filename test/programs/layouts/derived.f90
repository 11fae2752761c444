! The marks are those of faults.c and names.c.
module state
  use mpi
  implicit none
  type particle
    real(8) :: x = 0
    integer :: id = 0
  end type
  type twin
    real(8) :: time = 0
    integer :: step = 0
  end type
  type mesh
    integer :: size = 0
    type(twin), allocatable :: events(:)
  end type
  type(particle), allocatable :: pool(:)
  real(8), allocatable :: wide(:)
  integer :: ierr
contains
  subroutine by_dummy(given, n, record, grid)
    integer :: n, record
    type(particle) :: given(n)
    type(mesh) :: grid
    call MPI_Bcast(given, n, record, 0, MPI_COMM_SELF, ierr) ! NAMES given: x id
    call MPI_Bcast(grid%events, 2, record, 0, MPI_COMM_SELF, ierr) ! NAMES grid%events: time step
    grid%size = given(1)%id
  end subroutine
end module

! An old-style wrapper whose dummy stands for any type.
subroutine any_type(buffer, n, datatype)
  use state
  integer :: buffer(*), n, datatype
  call MPI_Bcast(buffer, n, datatype, 0, MPI_COMM_SELF, ierr)
  buffer(1) = 0
end subroutine

program derived
  use state
  implicit none
  type(particle) :: cloud(4)
  type(mesh) :: grid
  real :: single(2, 3) = 0
  real(8) :: pair(2) = 0
  logical :: done = .false.
  character(len=8) :: label = ''
  integer :: record, first, second, n
  common /settings/ first, second
  integer(MPI_ADDRESS_KIND) :: offsets(2) = [0, 8]

  call MPI_Init(ierr)
  call MPI_Type_create_struct(2, [1, 1], offsets, [MPI_REAL8, MPI_INTEGER], record, ierr)
  call MPI_Type_commit(record, ierr)
  allocate(pool(4), grid%events(2), wide(8))
  wide = 0
  n = 4
  call MPI_Bcast(cloud, 4, record, 0, MPI_COMM_SELF, ierr) ! NAMES cloud: x id
  call MPI_Bcast(pool, 4, record, 0, MPI_COMM_SELF, ierr) ! NAMES pool: x id
  call by_dummy(cloud, n, record, grid)
  call MPI_Bcast(single, 3, MPI_DOUBLE_PRECISION, 0, MPI_COMM_SELF, ierr) ! FAULT lies on single\(…\).* single is real\(kind=4\), dimension\(2,3\)
  call MPI_Bcast(single, 7, MPI_REAL, 0, MPI_COMM_SELF, ierr) ! FAULT 4 bytes past the end of single
  call MPI_Bcast(SINGLE, 6, MPI_REAL, 0, MPI_COMM_SELF, ierr)
  call MPI_Bcast(WIDE, 8, &
    MPI_REAL, 0, MPI_COMM_SELF, ierr) ! FAULT of type real\(kind=8\)
  call MPI_Bcast(wide, 8, MPI_DOUBLE_PRECISION, 0, MPI_COMM_SELF, ierr)
  call MPI_Bcast(wide(1:8:2), 4, MPI_DOUBLE_PRECISION, 0, MPI_COMM_SELF, ierr)
  call MPI_Bcast(pair, 1, MPI_2DOUBLE_PRECISION, 0, MPI_COMM_SELF, ierr)
  call MPI_Bcast(done, 1, MPI_LOGICAL, 0, MPI_COMM_SELF, ierr)
  call MPI_Bcast(label, 8, MPI_CHARACTER, 0, MPI_COMM_SELF, ierr)
  call MPI_Bcast(first, 2, MPI_INTEGER, 0, MPI_COMM_SELF, ierr)
  call any_type(wide, 8, MPI_DOUBLE_PRECISION)
  call MPI_Finalize(ierr)
end program
