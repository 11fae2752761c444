! Receives into array sections, for which the compiler may pass a temporary. No message ever comes.
program sections
  use mpi
  implicit none
  real(8), allocatable :: u(:,:), edge(:)
  real(8) :: fixed(8, 8)
  integer :: request, error
  call MPI_Init(error)
  allocate(u(0:64, 64), edge(64))
  u = 0
  fixed = 0
  call MPI_Irecv(u(0, :), 64, MPI_REAL8, 0, 1, MPI_COMM_SELF, request, error) ! [row]
  call cancel()
  call MPI_Irecv(fixed(1, :), 8, MPI_REAL8, 0, 1, MPI_COMM_SELF, request, error) ! [fixed row]
  call cancel()
  call MPI_Irecv(u(:, 3), 65, MPI_REAL8, 0, 1, MPI_COMM_SELF, request, error)
  call cancel()
  call MPI_Irecv(fixed(:, 3), 8, MPI_REAL8, 0, 1, MPI_COMM_SELF, request, error)
  call cancel()
  call MPI_Irecv(edge, 65, MPI_REAL8, 0, 1, MPI_COMM_SELF, request, error) ! [edge]
  deallocate(edge) ! [deallocates]
  call cancel()
  call MPI_Finalize(error)
contains
  subroutine cancel()
    call MPI_Cancel(request, error)
    call MPI_Wait(request, MPI_STATUS_IGNORE, error)
  end subroutine
end program
