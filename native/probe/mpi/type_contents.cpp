#include "probe/mpi/type_contents.h"

namespace rankscope::probe::mpi {
namespace {

bool IsPredefined(int combiner) {
  return combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_F90_INTEGER ||
         combiner == MPI_COMBINER_F90_REAL || combiner == MPI_COMBINER_F90_COMPLEX;
}

}  // namespace

// The older calls are an error on a type that was built with large counts.
TypeContents::Envelope TypeContents::ReadEnvelope(MPI_Datatype handle) {
  Envelope envelope{0, 0, 0, 0, MPI_COMBINER_NAMED};
  if (library.Type_get_envelope_c != nullptr) {
    library.Type_get_envelope_c(handle, &envelope.integers, &envelope.addresses, &envelope.large_counts,
                                &envelope.types, &envelope.combiner);
    return envelope;
  }
  int integers = 0;
  int addresses = 0;
  int types = 0;
  library.Type_get_envelope(handle, &integers, &addresses, &types, &envelope.combiner);
  return {integers, addresses, 0, types, envelope.combiner};
}

TypeContents::TypeContents(MPI_Datatype handle) : envelope_(ReadEnvelope(handle)) {
  const auto [integers, addresses, large_counts, types, combiner] = envelope_;
  if (combiner == MPI_COMBINER_NAMED) return;
  integers_ = Allocate<int>(integers);
  addresses_ = Allocate<MPI_Aint>(addresses);
  large_counts_ = Allocate<MPI_Count>(large_counts);
  types_ = Allocate<MPI_Datatype>(types);
  valid_ = integers_ != nullptr && addresses_ != nullptr && large_counts_ != nullptr && types_ != nullptr;
  if (!valid_) return;
  valid_ = MPI_SUCCESS ==
           (library.Type_get_contents_c != nullptr
                ? library.Type_get_contents_c(handle, integers, addresses, large_counts, types, integers_,
                                              addresses_, large_counts_, types_)
                : library.Type_get_contents(handle, static_cast<int>(integers), static_cast<int>(addresses),
                                            static_cast<int>(types), integers_, addresses_, types_));
}

TypeContents::~TypeContents() {
  for (int64_t index = 0; valid_ && index < envelope_.types; ++index) {
    if (!IsPredefined(ReadEnvelope(types_[index]).combiner)) library.Type_free(&types_[index]);
  }
  free(integers_);
  free(addresses_);
  free(large_counts_);
  free(types_);
}

int64_t TypeContents::operator[](int64_t index) const {
  // Large counts follow a subarray's `ndims`, and a darray's `size`, `rank` and `ndims`.
  const int64_t leading = combiner() == MPI_COMBINER_SUBARRAY ? 1 : combiner() == MPI_COMBINER_DARRAY ? 3 : 0;
  if (index >= leading) {
    if (index < leading + envelope_.large_counts) return large_counts_[index - leading];
    index -= envelope_.large_counts;
  }
  if (index < envelope_.integers) return integers_[index];
  index -= envelope_.integers;
  return index < envelope_.addresses ? addresses_[index] : 0;
}

}  // namespace rankscope::probe::mpi
