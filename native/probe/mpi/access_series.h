#pragma once

#include "format/one_sided.h"

namespace rankscope::probe::mpi {

// Most programs repeat the same accesses in every fence epoch, or in every n-th. One record then stands for
// millions of them, and an epoch that differs is checked however late it comes.
class AccessSeries {
 public:
  // Starts with the first access that is not `sampled`.
  void Add(const format::AccessRecord& access, bool sampled);
  // Writes the series that have not ended.
  void Finish();
  void Dispose();

 private:
  format::AccessRecord* slots_;
};

}  // namespace rankscope::probe::mpi
