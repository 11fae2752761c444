// For 1 rank. Each floating type has one NaN: last at each length up to 40, then at each place of a buffer
// long enough for the widest instructions. Its padding and its neighbours look like NaNs. Floating-point
// exceptions trap, so the probe must raise none.
#include <fenv.h>
#include <mpi.h>

#include <complex>
#include <cstring>
#include <limits>

template <class Real>
struct Located {
  Real value;
  int index;
};

template <class Real>
void Set(Real& number, Real value) {
  std::memcpy(&number, &value, std::numeric_limits<Real>::digits == 64 ? 10 : sizeof value);
}

template <class Real>
void Set(std::complex<Real>& number, Real value) {
  Set(reinterpret_cast<Real*>(&number)[0], Real{1});
  Set(reinterpret_cast<Real*>(&number)[1], value);
}

template <class Real>
void Set(Located<Real>& pair, Real value) {
  Set(pair.value, value);
}

template <class Real, class Element>
void Sweep(MPI_Datatype type, MPI_Op op) {
  using Limits = std::numeric_limits<Real>;
  constexpr int kShort = 40, kLong = 301;
  Element in[kLong + 1], out[kLong + 1];
  for (int step = 0; step < kShort + kLong; ++step) {
    const int count = step < kShort ? step + 1 : kLong;
    std::memset(static_cast<void*>(in), 0xff, sizeof in);
    for (int index = 0; index < count; ++index)
      Set(in[index], index % 2 ? Limits::max() : -Limits::infinity());
    MPI_Allreduce(in, out, count, type, op, MPI_COMM_WORLD);
    Set(in[step < kShort ? step : step - kShort], Limits::signaling_NaN());
    MPI_Allreduce(in, out, count, type, op, MPI_COMM_WORLD); /* HERE */
  }
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  feenableexcept(FE_INVALID | FE_OVERFLOW);
  Sweep<float, float>(MPI_FLOAT, MPI_MAX);
  Sweep<double, double>(MPI_DOUBLE, MPI_MIN);
  Sweep<long double, long double>(MPI_LONG_DOUBLE, MPI_SUM);
  Sweep<float, std::complex<float>>(MPI_C_FLOAT_COMPLEX, MPI_SUM);
  Sweep<double, std::complex<double>>(MPI_C_DOUBLE_COMPLEX, MPI_PROD);
  Sweep<long double, std::complex<long double>>(MPI_C_LONG_DOUBLE_COMPLEX, MPI_SUM);
  Sweep<float, Located<float>>(MPI_FLOAT_INT, MPI_MINLOC);
  Sweep<double, Located<double>>(MPI_DOUBLE_INT, MPI_MAXLOC);
  Sweep<long double, Located<long double>>(MPI_LONG_DOUBLE_INT, MPI_MINLOC);
  fedisableexcept(FE_ALL_EXCEPT);
  return MPI_Finalize();
}
