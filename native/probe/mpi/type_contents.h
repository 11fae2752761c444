#pragma once

#include "probe/mpi/library.h"

namespace rankscope::probe::mpi {

// The arguments of a datatype's constructor, with its numbers in one list in the order of its parameters,
// whether MPI returns them as integers, addresses or large counts.
class TypeContents {
 public:
  explicit TypeContents(MPI_Datatype handle);
  ~TypeContents();
  TypeContents(const TypeContents&) = delete;
  TypeContents& operator=(const TypeContents&) = delete;

  bool valid() const { return valid_; }
  int combiner() const { return envelope_.combiner; }
  int64_t operator[](int64_t index) const;
  int64_t type_count() const { return envelope_.types; }
  MPI_Datatype type(int64_t index) const { return types_[index]; }

 private:
  struct Envelope {
    MPI_Count integers;
    MPI_Count addresses;
    MPI_Count large_counts;
    MPI_Count types;
    int combiner;
  };

  static Envelope ReadEnvelope(MPI_Datatype handle);

  Envelope envelope_;
  bool valid_ = true;
  int* integers_ = nullptr;
  MPI_Aint* addresses_ = nullptr;
  MPI_Count* large_counts_ = nullptr;
  MPI_Datatype* types_ = nullptr;
};

}  // namespace rankscope::probe::mpi
