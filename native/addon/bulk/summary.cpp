#include <algorithm>
#include <array>

#include "addon/bulk/scan.h"

namespace rankscope::bulk {
namespace {

constexpr double kNone = std::numeric_limits<double>::quiet_NaN();

// Of finite values only.
template <class T>
struct Extremes {
  T least;
  T greatest;
  long double sum;
};

// `count` is at least 1.
template <class T>
Extremes<T> MeasureOneByOne(const T* values, size_t count) {
  std::conditional_t<std::is_integral_v<T>, __int128_t, T> sum = 0;
  T least = values[0];
  T greatest = values[0];
  for (size_t index = 0; index < count; ++index) {
    const T value = values[index];
    least = value < least ? value : least;
    greatest = value > greatest ? value : greatest;
    sum += value;
  }
  return {least, greatest, static_cast<long double>(sum)};
}

template <class T>
Extremes<T> Measure(const T* values, size_t count) {
  return MeasureOneByOne(values, count);
}

// Vectorised by hand: without fast-math the compiler may not reorder these operations.
Extremes<double> Measure(const double* values, size_t count) {
  using Pair = double __attribute__((vector_size(16)));
  struct Lanes {
    Pair least;
    Pair greatest;
    Pair sum;
    void Take(const double* source) {
      const auto next = internal::Reinterpret<Pair>(source);
      least = least < next ? least : next;
      greatest = next < greatest ? greatest : next;
      sum += next;
    }
  };
  const size_t head = 1 + (count - 1) % 4;
  Extremes<double> all = MeasureOneByOne(values, head);
  Lanes even = {{all.least, all.least}, {all.greatest, all.greatest}, {0, 0}};
  Lanes odd = even;
  for (size_t index = head; index < count; index += 4) {
    even.Take(values + index);
    odd.Take(values + index + 2);
  }
  all.least = std::min({even.least[0], even.least[1], odd.least[0], odd.least[1]});
  all.greatest = std::max({even.greatest[0], even.greatest[1], odd.greatest[0], odd.greatest[1]});
  all.sum += even.sum[0] + even.sum[1] + odd.sum[0] + odd.sum[1];
  return all;
}

// A minimum or maximum, and the run of rows that contains it. In monotonic data every run has a new one, so
// its row is searched for only at the end.
template <class T>
class Extremum {
 public:
  T value() const { return value_; }

  void Set(T value, const T* run, size_t count, uint64_t first_row) {
    value_ = value;
    run_.assign(run, run + count);
    first_row_ = first_row;
  }

  double Row() const {
    if (run_.empty()) return kNone;
    return static_cast<double>(first_row_ + (std::find(run_.begin(), run_.end(), value_) - run_.begin()));
  }

 private:
  T value_{};
  std::vector<T> run_;
  uint64_t first_row_ = 0;
};

template <class T>
class Summary : public Scan {
 public:
  Summary(const Field& field, size_t bucket_rows, size_t buckets)
      : field_(field), bucket_rows_(bucket_rows), buckets_(buckets) {}

  void Accept(const Rows& rows) override {
    Load(field_, rows, values_.data());
    for (size_t done = 0; done < rows.count;) {
      const uint64_t row = rows.first + done;
      const size_t count = std::min(rows.count - done, bucket_rows_ - row % bucket_rows_);
      AcceptRun(values_.data() + done, count, row, buckets_.at(row / bucket_rows_));
      done += count;
    }
  }

  std::vector<double> Finish(uint32_t* /*row_numbers*/, size_t /*capacity*/) override {
    const bool any = finite_ > 0;
    std::vector<double> result = {static_cast<double>(finite_),
                                  static_cast<double>(nans_),
                                  static_cast<double>(infinities_),
                                  any ? static_cast<double>(sum_ / static_cast<long double>(finite_)) : kNone,
                                  least_.Row(),
                                  greatest_.Row()};
    for (const Bucket& bucket : buckets_) {
      result.insert(result.end(), {bucket.least, bucket.greatest, static_cast<double>(bucket.not_finite)});
    }
    return result;
  }

 private:
  struct Bucket {
    double least = kNone;
    double greatest = kNone;
    uint64_t not_finite = 0;
  };

  void AcceptRun(const T* values, size_t count, uint64_t first_row, Bucket& bucket) {
    Extremes<T> run = Measure(values, count);
    size_t finite = count;
    // A NaN or infinity makes the sum non-finite, so finite data needs no test of each value.
    if (!IsFinite(run.sum)) {
      finite = MeasureFinite(values, count, run);
      bucket.not_finite += count - finite;
      if (finite == 0) return;
    }
    if (finite_ == 0 || run.least < least_.value()) least_.Set(run.least, values, count, first_row);
    if (finite_ == 0 || run.greatest > greatest_.value())
      greatest_.Set(run.greatest, values, count, first_row);
    finite_ += finite;
    sum_ += run.sum;
    bucket.least = std::fmin(bucket.least, static_cast<double>(run.least));
    bucket.greatest = std::fmax(bucket.greatest, static_cast<double>(run.greatest));
  }

  size_t MeasureFinite(const T* values, size_t count, Extremes<T>& run) {
    size_t finite = 0;
    run.sum = 0;
    for (size_t index = 0; index < count; ++index) {
      const T value = values[index];
      if (!IsFinite(value)) {
        ++(IsNan(value) ? nans_ : infinities_);
        continue;
      }
      if (finite == 0 || value < run.least) run.least = value;
      if (finite == 0 || value > run.greatest) run.greatest = value;
      run.sum += static_cast<long double>(value);
      ++finite;
    }
    return finite;
  }

  Field field_;
  size_t bucket_rows_;
  std::vector<Bucket> buckets_;
  std::array<T, kBlockRows> values_{};
  uint64_t finite_ = 0;
  uint64_t nans_ = 0;
  uint64_t infinities_ = 0;
  long double sum_ = 0;
  Extremum<T> least_;
  Extremum<T> greatest_;
};

}  // namespace

std::unique_ptr<Scan> NewSummary(const Field& field, size_t bucket_rows, size_t buckets) {
  return WithValueType(field, [&](auto zero) -> std::unique_ptr<Scan> {
    return std::make_unique<Summary<decltype(zero)>>(field, bucket_rows, buckets);
  });
}

}  // namespace rankscope::bulk
