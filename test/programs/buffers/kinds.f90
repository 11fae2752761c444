! Sends itself one value of every Fortran type and kind.
program kinds
  use mpi_f08
  implicit none
  type(MPI_Datatype) :: by_precision
  character(MPI_MAX_LIBRARY_VERSION_STRING) :: library
  integer :: length

  call MPI_Init()
  call send(MPI_CHARACTER, transfer('A', [0_1]))
  call send(MPI_LOGICAL, transfer(.true., [0_1]))
  call send(MPI_INTEGER, transfer(int(-4, 4), [0_1]))
  call send(MPI_INTEGER1, transfer(int(-1, 1), [0_1]))
  call send(MPI_INTEGER2, transfer(int(-2, 2), [0_1]))
  call send(MPI_INTEGER4, transfer(int(-4, 4), [0_1]))
  call send(MPI_INTEGER8, transfer(int(-huge(1_8), 8), [0_1]))
  call send(MPI_REAL, transfer(1.5, [0_1]))
  call send(MPI_DOUBLE_PRECISION, transfer(0.1d0, [0_1]))
  call send(MPI_REAL4, transfer(1.5, [0_1]))
  call send(MPI_REAL8, transfer(0.1d0, [0_1]))
  call send(MPI_REAL16, transfer(1 / 3.0_16, [0_1]))
  call send(MPI_COMPLEX, transfer(cmplx(1, -2, 4), [0_1]))
  call send(MPI_DOUBLE_COMPLEX, transfer(cmplx(1, -2, 8), [0_1]))
  call send(MPI_COMPLEX8, transfer(cmplx(1, -2, 4), [0_1]))
  call send(MPI_COMPLEX16, transfer(cmplx(1, -2, 8), [0_1]))
  call send(MPI_COMPLEX32, transfer(cmplx(1, -2, 16), [0_1]))
  call send(MPI_2INTEGER, transfer([-5, 7], [0_1]))
  call send(MPI_2REAL, transfer([-5.0, 7.0], [0_1]))
  call send(MPI_2DOUBLE_PRECISION, transfer([-5d0, 7d0], [0_1]))
  call MPI_Type_create_f90_integer(15, by_precision)
  call send(by_precision, transfer(-8_8, [0_1]))
  call MPI_Type_create_f90_real(12, MPI_UNDEFINED, by_precision)
  call send(by_precision, transfer(0.1d0, [0_1]))
  call MPI_Type_create_f90_complex(6, MPI_UNDEFINED, by_precision)
  call send(by_precision, transfer((1.0, -2.0), [0_1]))
  ! MPICH has no type for this kind.
  call MPI_Get_library_version(library, length)
  if (library(:8) == 'Open MPI') then
    call MPI_Type_create_f90_real(18, MPI_UNDEFINED, by_precision)
    call send(by_precision, transfer(0.1_10, [0_1]))
  end if
  call MPI_Finalize()

contains

  subroutine send(datatype, bytes)
    type(MPI_Datatype), intent(in) :: datatype
    integer(1), intent(in) :: bytes(:)
    integer(1) :: sent(32), received(32)
    sent(:size(bytes)) = bytes
    call MPI_Sendrecv(sent, 1, datatype, 0, 0, received, 1, datatype, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE)
  end subroutine
end program
