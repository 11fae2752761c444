// Sends itself one value of every predefined C and C++ type.
#include <complex.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <wchar.h>

#define SEND(datatype, type, ...)                                                                           \
  {                                                                                                         \
    type sent = __VA_ARGS__, received;                                                                      \
    MPI_Sendrecv(&sent, 1, datatype, 0, 0, &received, 1, datatype, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE); \
  }
#define PAIR(type) \
  struct {         \
    type best;     \
    int where;     \
  }

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  SEND(MPI_CHAR, char, 'A')
  SEND(MPI_WCHAR, wchar_t, 0x1F600)
  SEND(MPI_BYTE, unsigned char, 200)
  SEND(MPI_PACKED, unsigned char, 201)
  SEND(MPI_SIGNED_CHAR, signed char, -128)
  SEND(MPI_UNSIGNED_CHAR, unsigned char, 255)
  SEND(MPI_SHORT, short, SHRT_MIN)
  SEND(MPI_UNSIGNED_SHORT, unsigned short, USHRT_MAX)
  SEND(MPI_INT, int, INT_MIN)
  SEND(MPI_UNSIGNED, unsigned, UINT_MAX)
  SEND(MPI_LONG, long, LONG_MIN)
  SEND(MPI_UNSIGNED_LONG, unsigned long, ULONG_MAX)
  SEND(MPI_LONG_LONG, long long, -9007199254740993)
  SEND(MPI_UNSIGNED_LONG_LONG, unsigned long long, ULLONG_MAX)
  SEND(MPI_INT8_T, int8_t, -1)
  SEND(MPI_INT16_T, int16_t, -1)
  SEND(MPI_INT32_T, int32_t, -1)
  SEND(MPI_INT64_T, int64_t, -1)
  SEND(MPI_UINT8_T, uint8_t, -1)
  SEND(MPI_UINT16_T, uint16_t, -1)
  SEND(MPI_UINT32_T, uint32_t, -1)
  SEND(MPI_UINT64_T, uint64_t, -1)
  SEND(MPI_AINT, MPI_Aint, -2)
  SEND(MPI_OFFSET, MPI_Offset, -3)
  SEND(MPI_COUNT, MPI_Count, -4)
  SEND(MPI_FLOAT, float, -INFINITY)
  SEND(MPI_DOUBLE, double, 0.1)
  SEND(MPI_LONG_DOUBLE, long double, 1 + LDBL_EPSILON)
  SEND(MPI_C_BOOL, bool, true)
  SEND(MPI_CXX_BOOL, bool, false)
  SEND(MPI_C_FLOAT_COMPLEX, float complex, 1 - 2 * I)
  SEND(MPI_C_DOUBLE_COMPLEX, double complex, 1 - 2 * I)
  SEND(MPI_C_LONG_DOUBLE_COMPLEX, long double complex, 1 - 2 * I)
  SEND(MPI_CXX_FLOAT_COMPLEX, float complex, 1 - 2 * I)
  SEND(MPI_CXX_DOUBLE_COMPLEX, double complex, 1 - 2 * I)
  SEND(MPI_CXX_LONG_DOUBLE_COMPLEX, long double complex, 1 - 2 * I)
  SEND(MPI_SHORT_INT, PAIR(short), {-5, 7})
  SEND(MPI_2INT, PAIR(int), {-5, 7})
  SEND(MPI_LONG_INT, PAIR(long), {-5, 7})
  SEND(MPI_FLOAT_INT, PAIR(float), {-5, 7})
  SEND(MPI_DOUBLE_INT, PAIR(double), {-5, 7})
  SEND(MPI_LONG_DOUBLE_INT, PAIR(long double), {-5, 7})
  MPI_Finalize();
}
