! Arguments of the wrong kind under mpif.h, where the compiler checks none. Each marked line is wrong and the
! others are right. Two ranks.
module plan
  integer(8) :: wide_counts(2) = 0
  integer :: starts(2) = 0
  type halo
    integer :: status(6)
    integer, allocatable :: cells(:)
  end type
end module

program widths
  use plan
  implicit none
  include 'mpif.h'
  integer :: me, e, world, group, both(2), narrow(4), status(MPI_STATUS_SIZE), none(2), data(4), file
  integer(kind=MPI_ADDRESS_KIND) :: address, bound
  type(halo) :: edge
  call MPI_Init(e)
  call MPI_Comm_rank(MPI_COMM_WORLD, me, e)
  none = 0
  both = MPI_REQUEST_NULL
  call MPI_Get_address(data, narrow(1), e)  ! error layout-mismatch: address as integer\(kind=MPI_ADDRESS_KIND\) .* narrow\(…\) is integer\(kind=4\)
  call MPI_Get_address(data, address, e)
  call MPI_Type_get_extent(MPI_INTEGER, bound, &
                           narrow(3), e)  ! error layout-mismatch: its extent as integer\(kind=MPI_ADDRESS_KIND\)
  call MPI_Allgatherv(data, 0, MPI_INTEGER, data(3), wide_counts, starts, MPI_INTEGER, MPI_COMM_WORLD, e)  ! error layout-mismatch: counts as the default kind .* wide_counts is made of integer\(kind=8\)
  call MPI_Waitall(2, both, MPI_STATUSES_IGNORE, e)
  call MPI_Wait(both(1), status, e)
  call MPI_Wait(both(2), edge%status, e)
  call MPI_Comm_group(MPI_COMM_WORLD, world, e)
  call MPI_Group_incl(world, 1, none, group, e)
  call MPI_Group_free(group, e)
  call MPI_Group_free(world, e)
  call MPI_File_open(MPI_COMM_WORLD, 'scratch', MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file, e)
  call MPI_File_seek(file, 0_MPI_OFFSET_KIND, MPI_SEEK_SET, e)
  call MPI_File_get_byte_offset(file, 0, address, e)  ! error layout-mismatch: offset as integer\(kind=MPI_OFFSET_KIND\) .* Write 0_MPI_OFFSET_KIND
  call MPI_File_close(file, e)
  call buffers(2 + command_argument_count())
  call hides_host(status)
  call scalar_status
  call MPI_Finalize(e)
contains
  subroutine buffers(n)
    integer, intent(in) :: n
    integer :: automatic(n)
    integer, allocatable :: list(:)
    allocate(list(n), edge%cells(n), source=0)
    automatic = 0
    call MPI_Bcast(automatic, n, MPI_REAL, 0, MPI_COMM_WORLD, e)  ! error layout-mismatch: MPI_REAL .* lies on automatic
    call MPI_Bcast(list, n, MPI_REAL, 0, MPI_COMM_WORLD, e)  ! error layout-mismatch: MPI_REAL .* lies on list
    call MPI_Bcast(edge%cells, n, MPI_INTEGER, 0, MPI_COMM_WORLD, e)
    call MPI_Bcast(automatic, n, MPI_INTEGER, 0, MPI_COMM_WORLD, e)
  end subroutine

  ! Old code declares a dummy array with one element.
  subroutine hides_host(first)
    integer :: first(1), wide_counts(2)
    wide_counts = 0
    call MPI_Allgatherv(data, 0, MPI_INTEGER, data(3), wide_counts, starts, MPI_INTEGER, MPI_COMM_WORLD, e)
    call MPI_Wait(both(1), first, e)
  end subroutine

  ! No message is there, so the status is not written.
  subroutine scalar_status
    integer :: status
    logical :: found
    call MPI_Iprobe(1 - me, 99, MPI_COMM_WORLD, found, status, e)  ! error layout-mismatch: for its status, but status has only 4\. Declare it as integer status\(MPI_STATUS_SIZE\)
  end subroutine
end program
