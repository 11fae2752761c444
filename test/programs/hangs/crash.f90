program crash
  use mpi
  implicit none
  integer :: error
  integer, pointer :: nowhere => null()
  call MPI_Init(error)
  nowhere = 1 ! HERE
  call MPI_Finalize(error)
end program
