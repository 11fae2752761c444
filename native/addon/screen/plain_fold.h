#pragma once

#include <memory>
#include <string>
#include <vector>

#include "addon/bulk/field.h"

namespace rankscope::screen {

// A predefined operator on a type for which MPI defines it.
struct FoldType {
  std::string operation;
  size_t cell_size;
  std::vector<bulk::Field> parts;  // Two for a complex number or a pair.
};

// Reduces cells in ordinary arithmetic. It is stricter than the exact reducers of
// extension/features/reductions/reducers: a result that it doubts may still be right.
class PlainFold {
 public:
  class Kernel;

  explicit PlainFold(const FoldType& type);
  ~PlainFold();
  PlainFold(const PlainFold&) = delete;
  PlainFold& operator=(const PlainFold&) = delete;

  size_t cell_size() const { return cell_size_; }

  void Restart(size_t cells);
  // Takes the next rank's input, of all the cells.
  void Accept(const uint8_t* input);
  // Compares `count` cells, from number `first` on, with the fold of the inputs so far.
  void Compare(const uint8_t* result, size_t first, size_t count);
  // For each cell, whether it is in doubt. An input that is NaN always is.
  const std::vector<uint8_t>& Finish();

 private:
  size_t cell_size_;
  size_t inputs_ = 0;
  std::vector<std::unique_ptr<Kernel>> kernels_;
  std::vector<uint8_t> doubts_;
};

}  // namespace rankscope::screen
