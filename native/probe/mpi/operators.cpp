#include "probe/mpi/operators.h"

#include "probe/core/code.h"

namespace rankscope::probe::mpi {

Registry<OperatorHandle> operators;

namespace {

// `fact` describes the operator but for its id, and is written if the operator is new.
void Add(MPI_Op handle, uint64_t identity, const Operator& description, Fact& fact) {
  static Mutex mutex;
  static Map<Operator*> known;
  const Lock lock(mutex);
  Operator** op = known.size() < UINT16_MAX ? known.Insert(identity) : known.Find(identity);
  if (op != nullptr && *op == nullptr && (*op = Allocate<Operator>()) != nullptr) {
    **op = description;
    (*op)->fact_id = known.size();
    fact.Number("id", (*op)->fact_id).Write();
  }
  if (OperatorHandle* entry = operators.Create()) {
    entry->op = op == nullptr ? nullptr : *op;
    operators.Add(KeyOf(handle), entry);
  }
}

void AddPredefined(MPI_Op handle, const char* name) {
  Fact fact("operator");
  Add(handle, reinterpret_cast<uintptr_t>(name) << 1, {0, name, nullptr, true}, fact.Text("name", name));
}

}  // namespace

void AddPredefinedOperators() {
#define ADD(name) AddPredefined(name, #name)
  ADD(MPI_MAX), ADD(MPI_MIN), ADD(MPI_SUM), ADD(MPI_PROD), ADD(MPI_MAXLOC), ADD(MPI_MINLOC);
  ADD(MPI_LAND), ADD(MPI_LOR), ADD(MPI_LXOR), ADD(MPI_BAND), ADD(MPI_BOR), ADD(MPI_BXOR);
  ADD(MPI_REPLACE), ADD(MPI_NO_OP);
#undef ADD
}

void AddUserOperator(MPI_Op handle, void* function, bool commutes, uint32_t site) {
  const auto address = reinterpret_cast<uintptr_t>(function);
  Fact fact("operator");
  AddCodeAddress(fact, "entry", address);
  fact.Flag("commutes", commutes).Number("site", site);
  Add(handle, address << 1 | (commutes ? 1 : 0), {0, nullptr, function, commutes}, fact);
}

}  // namespace rankscope::probe::mpi
