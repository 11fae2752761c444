#include "probe/mpi/operators.h"

#include "probe/core/code.h"
#include "probe/mpi/predefined_types.h"

namespace rankscope::probe::mpi {

Registry<OperatorHandle> operators;

namespace {

// `metadata` describes the operator but for its id, and is written if the operator is new.
void Add(MPI_Op handle, uint64_t identity, const Operator& description, MetadataRecord& metadata) {
  static Mutex mutex;
  static Map<Operator*> known;
  const Lock lock(mutex);
  Operator** op = known.size() < UINT16_MAX ? known.Insert(identity) : known.Find(identity);
  if (op != nullptr && *op == nullptr && (*op = Allocate<Operator>()) != nullptr) {
    **op = description;
    (*op)->metadata_id = known.size();
    metadata.Number("id", (*op)->metadata_id).Write();
  }
  if (OperatorHandle* entry = operators.Create()) {
    entry->op = op == nullptr ? nullptr : *op;
    operators.Add(KeyOf(handle), entry);
  }
}

void AddPredefined(MPI_Op handle, const char* name, int classes) {
  MetadataRecord metadata("operator");
  Add(handle, reinterpret_cast<uintptr_t>(name) << 1,
      {0, name, nullptr, true, static_cast<uint8_t>(~classes)}, metadata.Text("name", name));
}

}  // namespace

void AddPredefinedOperators() {
  constexpr int kOrdered = kIntegerClass | kRealClass;
  constexpr int kTruths = kIntegerClass | kLogicalClass;
#define ADD(name, classes) AddPredefined(name, #name, classes)
  ADD(MPI_MAX, kOrdered), ADD(MPI_MIN, kOrdered);
  ADD(MPI_SUM, kOrdered | kComplexClass), ADD(MPI_PROD, kOrdered | kComplexClass);
  ADD(MPI_MAXLOC, kPairClass), ADD(MPI_MINLOC, kPairClass);
  ADD(MPI_LAND, kTruths), ADD(MPI_LOR, kTruths), ADD(MPI_LXOR, kTruths);
  ADD(MPI_BAND, kIntegerClass), ADD(MPI_BOR, kIntegerClass), ADD(MPI_BXOR, kIntegerClass);
  ADD(MPI_REPLACE, 0), ADD(MPI_NO_OP, 0);
#undef ADD
}

void AddUserOperator(MPI_Op handle, void* function, bool commutes, uint32_t site) {
  const auto address = reinterpret_cast<uintptr_t>(function);
  MetadataRecord metadata("operator");
  AddCodeAddress(metadata, "entry", address);
  metadata.Flag("commutes", commutes).Number("site", site);
  Add(handle, address << 1 | (commutes ? 1 : 0), {0, nullptr, function, commutes, 0}, metadata);
}

}  // namespace rankscope::probe::mpi
