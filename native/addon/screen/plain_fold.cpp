#include "addon/screen/plain_fold.h"

#include <array>
#include <functional>
#include <stdexcept>

namespace rankscope::screen {

// Each call has at most bulk::kBlockRows cells, and `doubts` begins at the first of them.
class PlainFold::Kernel {
 public:
  Kernel() = default;
  virtual ~Kernel() = default;
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;

  virtual void Restart(size_t cells) = 0;
  virtual void Accept(const bulk::Rows& input, bool is_first, uint8_t* doubts) = 0;
  virtual void Compare(const bulk::Rows& result, size_t inputs, uint8_t* doubts) const = 0;
  // For a fault that lasts, and so needs no test at each input.
  virtual void Finish(uint8_t* /*doubts*/) const {}
};

namespace {

using bulk::Encoding;
using bulk::Field;
using bulk::Rows;
using Kernel = PlainFold::Kernel;

template <class T>
struct Values : std::array<T, bulk::kBlockRows> {
  Values(const Field& field, const Rows& rows) { bulk::Load(field, rows, this->data()); }
};

template <class T>
T Abs(T value) {
  if constexpr (std::is_same_v<T, double>) return std::fabs(value);
  return value < 0 ? -value : value;
}

bool IsFloating(const Field& field) {
  return field.encoding == Encoding::kFloat || field.encoding == Encoding::kX87;
}

// The error allowed for each rounding: just under half of what the exact reducers allow, since this fold
// rounds too.
double RoundingOf(const Field& field) {
  const int ieee = field.size == 2 ? 11 : field.size == 4 ? 24 : field.size == 8 ? 53 : 113;
  return std::ldexp(0.99, field.encoding == Encoding::kX87 ? -64 : -ieee);
}

template <class T>
class FloatSum : public Kernel {
 public:
  explicit FloatSum(const Field& field) : field_(field), rounding_(RoundingOf(field)) {}

  void Restart(size_t cells) override {
    sums_.assign(cells, 0);
    magnitudes_.assign(cells, 0);
  }

  void Accept(const Rows& input, bool /*is_first*/, uint8_t* /*doubts*/) override {
    const Values<T> values(field_, input);
    T* __restrict sums = &sums_[input.first];
    T* __restrict magnitudes = &magnitudes_[input.first];
    for (size_t cell = 0, count = input.count; cell < count; ++cell) {
      sums[cell] += values[cell];
      magnitudes[cell] += Abs(values[cell]);
    }
  }

  void Compare(const Rows& result, size_t inputs, uint8_t* __restrict doubts) const override {
    const Values<T> values(field_, result);
    const T* sums = &sums_[result.first];
    const T* magnitudes = &magnitudes_[result.first];
    const T allowed = rounding_ * static_cast<T>(inputs - 1);
    for (size_t cell = 0, count = result.count; cell < count; ++cell)
      doubts[cell] |= !(Abs(values[cell] - sums[cell]) <= allowed * magnitudes[cell]);
  }

  void Finish(uint8_t* __restrict doubts) const override {
    for (size_t cell = 0; cell < magnitudes_.size(); ++cell)
      doubts[cell] |= !bulk::IsFinite(magnitudes_[cell]);
  }

 private:
  Field field_;
  T rounding_;
  std::vector<T> sums_;
  std::vector<T> magnitudes_;
};

template <class T>
class FloatProduct : public Kernel {
 public:
  explicit FloatProduct(const Field& field) : field_(field), rounding_(RoundingOf(field)) {}

  void Restart(size_t cells) override { products_.assign(cells, 1); }

  void Accept(const Rows& input, bool /*is_first*/, uint8_t* /*doubts*/) override {
    const Values<T> values(field_, input);
    T* __restrict products = &products_[input.first];
    for (size_t cell = 0, count = input.count; cell < count; ++cell) products[cell] *= values[cell];
  }

  void Compare(const Rows& result, size_t inputs, uint8_t* __restrict doubts) const override {
    const Values<T> values(field_, result);
    const T* products = &products_[result.first];
    const T allowed = rounding_ * static_cast<T>(inputs - 1);
    for (size_t cell = 0, count = result.count; cell < count; ++cell)
      doubts[cell] |= !(Abs(values[cell] - products[cell]) <= allowed * Abs(products[cell]));
  }

  void Finish(uint8_t* __restrict doubts) const override {
    for (size_t cell = 0; cell < products_.size(); ++cell) doubts[cell] |= !bulk::IsFinite(products_[cell]);
  }

 private:
  Field field_;
  T rounding_;
  std::vector<T> products_;
};

template <class T>
class ComplexProduct : public Kernel {
 public:
  ComplexProduct(const Field& real, const Field& imag)
      : real_(real), imag_(imag), rounding_(RoundingOf(real)) {}

  void Restart(size_t cells) override { products_.assign(cells, {1, 0}); }

  void Accept(const Rows& input, bool /*is_first*/, uint8_t* doubts) override {
    const Values<T> reals(real_, input);
    const Values<T> imags(imag_, input);
    for (size_t cell = 0; cell < input.count; ++cell) {
      Complex& z = products_[input.first + cell];
      z = {z.real * reals[cell] - z.imag * imags[cell], z.real * imags[cell] + z.imag * reals[cell]};
      doubts[cell] |= !bulk::IsFinite(Abs(z.real) + Abs(z.imag));
    }
  }

  void Compare(const Rows& result, size_t inputs, uint8_t* doubts) const override {
    const Values<T> reals(real_, result);
    const Values<T> imags(imag_, result);
    const T share = kRoundingsPerProduct * rounding_ * static_cast<T>(inputs - 1);
    for (size_t cell = 0; cell < result.count; ++cell) {
      const Complex& z = products_[result.first + cell];
      const T allowed = share * (Abs(z.real) + Abs(z.imag));
      doubts[cell] |= !(Abs(reals[cell] - z.real) <= allowed && Abs(imags[cell] - z.imag) <= allowed);
    }
  }

 private:
  static constexpr int kRoundingsPerProduct = 3;

  struct Complex {
    T real, imag;
  };

  Field real_;
  Field imag_;
  T rounding_;
  std::vector<Complex> products_;
};

// `Step` folds one value into another, and returns true if that is in doubt.
template <class T, class Step>
class Exact : public Kernel {
 public:
  Exact(const Field& field, Step step) : field_(field), step_(step) {}

  void Restart(size_t cells) override { folds_.resize(cells); }

  void Accept(const Rows& input, bool is_first, uint8_t* __restrict doubts) override {
    const Values<T> values(field_, input);
    T* __restrict folds = &folds_[input.first];
    const size_t count = input.count;
    if (is_first) {
      std::copy_n(values.begin(), count, folds);
    } else {
      for (size_t cell = 0; cell < count; ++cell) doubts[cell] |= step_(folds[cell], values[cell]);
    }
  }

  void Compare(const Rows& result, size_t /*inputs*/, uint8_t* __restrict doubts) const override {
    const Values<T> values(field_, result);
    const T* folds = &folds_[result.first];
    for (size_t cell = 0, count = result.count; cell < count; ++cell)
      doubts[cell] |= values[cell] != folds[cell];
  }

  void Finish(uint8_t* __restrict doubts) const override {
    for (size_t cell = 0; cell < folds_.size(); ++cell) doubts[cell] |= bulk::IsNan(folds_[cell]);
  }

 private:
  Field field_;
  Step step_;
  std::vector<T> folds_;
};

template <class T, class Step>
std::unique_ptr<Kernel> NewExact(const Field& field, Step step) {
  return std::make_unique<Exact<T, Step>>(field, step);
}

// MPI_MINLOC and MPI_MAXLOC. Of equal values, the one with the smaller index wins.
template <class T>
class Located : public Kernel {
 public:
  Located(const Field& value, const Field& index, bool is_max)
      : value_(value), index_(index), is_max_(is_max) {}

  void Restart(size_t cells) override { best_.resize(cells); }

  void Accept(const Rows& input, bool is_first, uint8_t* doubts) override {
    const Values<T> values(value_, input);
    const Values<long double> indexes(index_, input);
    for (size_t cell = 0; cell < input.count; ++cell) {
      Pair& best = best_[input.first + cell];
      const Pair pair{values[cell], indexes[cell]};
      doubts[cell] |= bulk::IsNan(pair.value) || bulk::IsNan(pair.index);
      const bool wins =
          pair.value == best.value ? pair.index < best.index : (pair.value > best.value) == is_max_;
      if (is_first || wins) best = pair;
    }
  }

  void Compare(const Rows& result, size_t /*inputs*/, uint8_t* doubts) const override {
    const Values<T> values(value_, result);
    const Values<long double> indexes(index_, result);
    for (size_t cell = 0; cell < result.count; ++cell) {
      const Pair& best = best_[result.first + cell];
      doubts[cell] |= values[cell] != best.value || indexes[cell] != best.index;
    }
  }

 private:
  struct Pair {
    T value;
    long double index;
  };

  Field value_;
  Field index_;
  bool is_max_;
  std::vector<Pair> best_;
};

// On truth values, which load as 0 or 1, the bitwise operators are the logical ones.
std::unique_ptr<Kernel> NewBitwise(const std::string& name, const Field& field) {
  const auto with = [&field](auto apply) {
    return NewExact<int64_t>(
        field, [apply](int64_t& fold, int64_t value) { return fold = apply(fold, value), false; });
  };
  if (name == "AND") return with(std::bit_and<>());
  return name == "OR" ? with(std::bit_or<>()) : with(std::bit_xor<>());
}

template <class T>
std::unique_ptr<Kernel> NewInteger(bool is_sum, const Field& field) {
  if (is_sum)
    return NewExact<T>(field, [](T& sum, T value) { return __builtin_add_overflow(sum, value, &sum); });
  return NewExact<T>(field,
                     [](T& product, T value) { return __builtin_mul_overflow(product, value, &product); });
}

std::unique_ptr<Kernel> NewKernel(const std::string& operation, const Field& first, const Field* second) {
  const bool is_sum = operation == "MPI_SUM";
  const bool is_arithmetic = is_sum || operation == "MPI_PROD";
  if (is_arithmetic && !IsFloating(first)) {
    return first.encoding == Encoding::kUnsigned ? NewInteger<uint64_t>(is_sum, first)
                                                 : NewInteger<int64_t>(is_sum, first);
  }
  const bool is_max = operation.rfind("MPI_MAX", 0) == 0;
  return bulk::WithValueType(first, [&](auto zero) -> std::unique_ptr<Kernel> {
    using T = decltype(zero);
    if constexpr (!std::is_integral_v<T>) {
      if (is_sum) return std::make_unique<FloatSum<T>>(first);
      if (is_arithmetic && second != nullptr) return std::make_unique<ComplexProduct<T>>(first, *second);
      if (is_arithmetic) return std::make_unique<FloatProduct<T>>(first);
    }
    if (second != nullptr) return std::make_unique<Located<T>>(first, *second, is_max);
    return NewExact<T>(first, [is_max](T& best, T value) {
      best = (is_max ? value > best : value < best) ? value : best;
      return bulk::IsNan(value);
    });
  });
}

template <class Visit>
void InBlocks(const uint8_t* bytes, size_t stride, size_t first, size_t count, Visit visit) {
  for (size_t done = 0; done < count; done += bulk::kBlockRows)
    visit(Rows{bytes + done * stride, stride, std::min(bulk::kBlockRows, count - done), first + done});
}

}  // namespace

PlainFold::PlainFold(const FoldType& type) : cell_size_(type.cell_size) {
  const std::string& operation = type.operation;
  const Field& first = type.parts.at(0);
  constexpr size_t kPrefix = sizeof "MPI_";
  if (operation.rfind("MPI_L", 0) == 0) {
    kernels_.push_back(NewBitwise(operation.substr(kPrefix), {first.offset, first.size, Encoding::kBool}));
  } else if (operation.rfind("MPI_B", 0) == 0) {
    for (size_t offset = 0; offset < cell_size_; offset += sizeof(int64_t)) {
      const Field word{offset, std::min(cell_size_ - offset, sizeof(int64_t)), Encoding::kSigned};
      kernels_.push_back(NewBitwise(operation.substr(kPrefix), word));
    }
  } else if (operation == "MPI_SUM") {
    for (const Field& part : type.parts) kernels_.push_back(NewKernel(operation, part, nullptr));
  } else {
    kernels_.push_back(NewKernel(operation, first, type.parts.size() > 1 ? &type.parts[1] : nullptr));
  }
}

PlainFold::~PlainFold() = default;

void PlainFold::Restart(size_t cells) {
  inputs_ = 0;
  doubts_.assign(cells, 0);
  for (const auto& kernel : kernels_) kernel->Restart(cells);
}

void PlainFold::Accept(const uint8_t* input) {
  InBlocks(input, cell_size_, 0, doubts_.size(), [this](const Rows& rows) {
    for (const auto& kernel : kernels_) kernel->Accept(rows, inputs_ == 0, &doubts_[rows.first]);
  });
  ++inputs_;
}

void PlainFold::Compare(const uint8_t* result, size_t first, size_t count) {
  if (inputs_ == 0 || first + count > doubts_.size()) throw std::range_error("a result has no inputs");
  InBlocks(result, cell_size_, first, count, [this](const Rows& rows) {
    for (const auto& kernel : kernels_) kernel->Compare(rows, inputs_, &doubts_[rows.first]);
  });
}

const std::vector<uint8_t>& PlainFold::Finish() {
  for (const auto& kernel : kernels_) kernel->Finish(doubts_.data());
  return doubts_;
}

}  // namespace rankscope::screen
