// Every operator on every type that it applies to. After each, rank 0 works the answer out in plain C++ and
// puts it on record by reducing it with itself alone. Floats are chosen so that no operation rounds.
#include <mpi.h>

#include <complex>
#include <cstdint>
#include <type_traits>

namespace {

constexpr int kCount = 67;  // Fills the widest vector of bytes, and leaves a tail.
int rank, size;

template <class Value, class Index>
struct Pair {
  Value value;
  Index index;
};

uint64_t Random(int owner, int element, int salt = 0) {
  uint64_t bits = (owner * 1000 + element + 1) * 0x9e3779b97f4a7c15 + salt;
  bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9;
  return bits ^ bits >> 29;
}

template <class T, class Make, class Combine>
void Check(MPI_Datatype type, MPI_Op op, Make make, Combine combine) {
  T in[kCount] = {}, out[kCount] = {}, answer[kCount] = {};
  for (int element = 0; element < kCount; ++element) {
    in[element] = make(rank, element);
    answer[element] = make(0, element);
    for (int owner = 1; owner < size; ++owner)
      answer[element] = combine(answer[element], make(owner, element));
  }
  if (type == MPI_DATATYPE_NULL || MPI_Allreduce(in, out, kCount, type, op, MPI_COMM_WORLD) != MPI_SUCCESS)
    return;
  if (rank == 0) MPI_Allreduce(answer, out, kCount, type, op, MPI_COMM_SELF);
}

template <class T, class Make>
void Ordered(MPI_Datatype type, Make make) {
  Check<T>(type, MPI_MIN, make, [](T a, T b) { return b < a ? b : a; });
  Check<T>(type, MPI_MAX, make, [](T a, T b) { return a < b ? b : a; });
}

template <class T>
void Logical(MPI_Datatype type, int truth = 1) {
  const auto make = [truth](int owner, int element) { return T(Random(owner, element) % 2 * truth); };
  Check<T>(type, MPI_LAND, make, [](T a, T b) { return T(a && b); });
  Check<T>(type, MPI_LOR, make, [](T a, T b) { return T(a || b); });
  Check<T>(type, MPI_LXOR, make, [](T a, T b) { return T(!a != !b); });
}

template <class T>
void Bitwise(MPI_Datatype type) {
  const auto make = [](int owner, int element) { return T(Random(owner, element)); };
  Check<T>(type, MPI_BAND, make, [](T a, T b) { return T(a & b); });
  Check<T>(type, MPI_BOR, make, [](T a, T b) { return T(a | b); });
  Check<T>(type, MPI_BXOR, make, [](T a, T b) { return T(a ^ b); });
}

template <class T>
void Integer(MPI_Datatype type, bool logical = true) {
  const auto make = [](int owner, int element) { return T(Random(owner, element)); };
  Check<T>(type, MPI_SUM, make, [](T a, T b) { return T(uint64_t(a) + uint64_t(b)); });
  Check<T>(type, MPI_PROD, make, [](T a, T b) { return T(uint64_t(a) * uint64_t(b)); });
  Ordered<T>(type, make);
  Bitwise<T>(type);
  if (logical) Logical<T>(type, 6);
}

template <class T>
T Eighths(int owner, int element, int salt = 0) {
  return T(int(Random(owner, element, salt) % 64) * 2 - 63) / 8;
}

template <class T, class Make>
void Arithmetic(MPI_Datatype type, Make make) {
  Check<T>(type, MPI_SUM, make, [](T a, T b) { return a + b; });
  Check<T>(type, MPI_PROD, make, [](T a, T b) { return a * b; });
}

template <class T>
void Real(MPI_Datatype type) {
  // A wide type gets low bits that a double cannot hold.
  const T scale = sizeof(T) > sizeof(double) ? 1 + T(1) / (1 << 27) : 1;
  const auto make = [scale](int owner, int element) {
    return Eighths<T>(owner, element) * (owner < 2 ? scale : 1);
  };
  Arithmetic<T>(type, make);
  Ordered<T>(type, make);
}

template <class T>
void Complex(MPI_Datatype type) {
  Arithmetic<std::complex<T>>(type, [](int owner, int element) {
    return std::complex<T>(Eighths<T>(owner, element), Eighths<T>(owner, element, 1));
  });
}

template <class Value, class Index = int>
void Located(MPI_Datatype type) {
  using T = Pair<Value, Index>;
  const auto make = [](int owner, int element) {
    return T{Value(int(Random(owner, element) % 3) - 1), Index(Random(owner, element, 1) % 100)};
  };
  const auto tie = [](T a, T b) { return a.value == b.value && b.index < a.index; };
  Check<T>(type, MPI_MINLOC, make, [tie](T a, T b) { return b.value < a.value || tie(a, b) ? b : a; });
  Check<T>(type, MPI_MAXLOC, make, [tie](T a, T b) { return b.value > a.value || tie(a, b) ? b : a; });
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  for (auto type : {MPI_SIGNED_CHAR, MPI_INT8_T}) Integer<int8_t>(type);
  for (auto type : {MPI_UNSIGNED_CHAR, MPI_UINT8_T}) Integer<uint8_t>(type);
  for (auto type : {MPI_SHORT, MPI_INT16_T}) Integer<int16_t>(type);
  for (auto type : {MPI_UNSIGNED_SHORT, MPI_UINT16_T}) Integer<uint16_t>(type);
  for (auto type : {MPI_INT, MPI_INT32_T}) Integer<int32_t>(type);
  for (auto type : {MPI_UNSIGNED, MPI_UINT32_T}) Integer<uint32_t>(type);
  for (auto type : {MPI_LONG, MPI_LONG_LONG, MPI_INT64_T}) Integer<int64_t>(type);
  for (auto type : {MPI_UNSIGNED_LONG, MPI_UNSIGNED_LONG_LONG, MPI_UINT64_T}) Integer<uint64_t>(type);
  for (auto type : {MPI_INTEGER8, MPI_AINT, MPI_OFFSET, MPI_COUNT}) Integer<int64_t>(type, false);
  for (auto type : {MPI_INTEGER, MPI_INTEGER4}) Integer<int32_t>(type, false);
  Integer<int16_t>(MPI_INTEGER2, false);
  Integer<int8_t>(MPI_INTEGER1, false);
  Bitwise<uint8_t>(MPI_BYTE);
  for (auto type : {MPI_C_BOOL, MPI_CXX_BOOL}) Logical<bool>(type);
  Logical<int32_t>(MPI_LOGICAL);
  for (auto type : {MPI_FLOAT, MPI_REAL, MPI_REAL4}) Real<float>(type);
  for (auto type : {MPI_DOUBLE, MPI_DOUBLE_PRECISION, MPI_REAL8}) Real<double>(type);
  Real<long double>(MPI_LONG_DOUBLE);
#if defined(__x86_64__) && (!defined(OPEN_MPI) || OMPI_HAVE_FORTRAN_REAL16)
  Real<__float128>(MPI_REAL16);
#endif
  for (auto type : {MPI_C_FLOAT_COMPLEX, MPI_CXX_FLOAT_COMPLEX, MPI_COMPLEX, MPI_COMPLEX8})
    Complex<float>(type);
  for (auto type : {MPI_C_DOUBLE_COMPLEX, MPI_CXX_DOUBLE_COMPLEX, MPI_DOUBLE_COMPLEX, MPI_COMPLEX16}) {
    Complex<double>(type);
  }
  for (auto type : {MPI_C_LONG_DOUBLE_COMPLEX, MPI_CXX_LONG_DOUBLE_COMPLEX}) Complex<long double>(type);
  Located<float>(MPI_FLOAT_INT);
  Located<double>(MPI_DOUBLE_INT);
  Located<long double>(MPI_LONG_DOUBLE_INT);
  Located<short>(MPI_SHORT_INT);
  Located<long>(MPI_LONG_INT);
  for (auto type : {MPI_2INT, MPI_2INTEGER}) Located<int>(type);
  Located<float, float>(MPI_2REAL);
  Located<double, double>(MPI_2DOUBLE_PRECISION);
  return MPI_Finalize();
}
