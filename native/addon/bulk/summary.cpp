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

// Four independent lanes keep the processor busy. `count` is at least 1.
template <class T>
Extremes<T> Measure(const T* values, size_t count) {
  using Sum = std::conditional_t<std::is_integral_v<T>, __int128_t, T>;
  constexpr size_t kLanes = 4;
  std::array<T, kLanes> least;
  std::array<T, kLanes> greatest;
  std::array<Sum, kLanes> sum{};
  least.fill(values[0]);
  greatest.fill(values[0]);
  const auto take = [&](size_t lane, T value) {
    least[lane] = value < least[lane] ? value : least[lane];
    greatest[lane] = value > greatest[lane] ? value : greatest[lane];
    sum[lane] += value;
  };
  size_t index = 0;
  for (; index + kLanes <= count; index += kLanes) {
#pragma GCC unroll 4
    for (size_t lane = 0; lane < kLanes; ++lane) take(lane, values[index + lane]);
  }
  for (; index < count; ++index) take(0, values[index]);
  return {std::min({least[0], least[1], least[2], least[3]}),
          std::max({greatest[0], greatest[1], greatest[2], greatest[3]}),
          static_cast<long double>(sum[0] + sum[1] + sum[2] + sum[3])};
}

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
                                  any ? static_cast<double>(least_row_) : kNone,
                                  any ? static_cast<double>(greatest_row_) : kNone};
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
    // Any NaN or infinity shows in the sum, so clean data pays for no test of its own.
    if (!IsFinite(run.sum)) {
      finite = MeasureFinite(values, count, run);
      bucket.not_finite += count - finite;
      if (finite == 0) return;
    }
    const auto row_of = [&](T value) {
      return first_row + (std::find(values, values + count, value) - values);
    };
    if (finite_ == 0 || run.least < least_) {
      least_ = run.least;
      least_row_ = row_of(least_);
    }
    if (finite_ == 0 || run.greatest > greatest_) {
      greatest_ = run.greatest;
      greatest_row_ = row_of(greatest_);
    }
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
  T least_{};
  T greatest_{};
  uint64_t least_row_ = 0;
  uint64_t greatest_row_ = 0;
};

}  // namespace

std::unique_ptr<Scan> NewSummary(const Field& field, size_t bucket_rows, size_t buckets) {
  return WithValueType(field, [&](auto zero) -> std::unique_ptr<Scan> {
    return std::make_unique<Summary<decltype(zero)>>(field, bucket_rows, buckets);
  });
}

}  // namespace rankscope::bulk
