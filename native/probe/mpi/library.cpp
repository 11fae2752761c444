#include "probe/mpi/library.h"

#include <dlfcn.h>

#include "mpi_exports.h"

namespace rankscope::probe::mpi {

Library library;

namespace {

void* library_handle;
RealFunctionOf real_function_of;

template <class Pointer>
void Find(Pointer& function, const char* name) {
  function = reinterpret_cast<Pointer>(FindFunction(name));
}

#ifdef MPI_ABI_VERSION
decltype(&PMPI_Get_count_c) get_count;
decltype(&PMPI_Test_cancelled) test_cancelled;
#endif

}  // namespace

void* FindFunction(const char* name) { return real_function_of(dlsym(library_handle, name)); }

#ifdef MPI_ABI_VERSION
uint64_t AskForReceivedBytes(const MPI_Status& status) {
  MPI_Count bytes = 0;
  get_count(&status, MPI_BYTE, &bytes);
  return Max<MPI_Count>(0, bytes);
}

bool AskIfCancelled(const MPI_Status& status) {
  int cancelled = 0;
  test_cancelled(&status, &cancelled);
  return cancelled != 0;
}
#endif

void* FindObject(const char* name) {
  // An executable that uses the object has its own copy, and the library's is unused.
  void* object = dlsym(RTLD_DEFAULT, name);
  if (object == nullptr) object = dlsym(library_handle, name);
  dlerror();
  return object;
}

void AttachLibrary(void* handle, RealFunctionOf real_function) {
  real_function_of = real_function;
  library_handle = handle;
#define RANKSCOPE_FIND(name) Find(library.name, "PMPI_" #name);
  RANKSCOPE_MPI_QUERIES(RANKSCOPE_FIND)
  RANKSCOPE_FIND(Type_get_envelope_c)
  RANKSCOPE_FIND(Type_get_contents_c)
  RANKSCOPE_FIND(Group_from_session_pset)
  RANKSCOPE_FIND(Info_get)
#undef RANKSCOPE_FIND
  library.request_null = MPI_REQUEST_NULL;
  library.no_op_key = KeyOf(MPI_NO_OP);
  library.largest_tag = INT32_MAX;
  const uint64_t nulls[] = {KeyOf(MPI_COMM_NULL), KeyOf(MPI_DATATYPE_NULL), KeyOf(MPI_OP_NULL),
                            KeyOf(MPI_WIN_NULL)};
  memcpy(library.null_keys, nulls, sizeof nulls);
#ifdef MPI_ABI_VERSION
  library.made_from_mpich = dlsym(handle, kMadeFromMpich) != nullptr;
  Find(get_count, "PMPI_Get_count_c");
  Find(test_cancelled, "PMPI_Test_cancelled");
#elif !defined(OPEN_MPI)
  library.made_from_mpich = true;
#endif
}

}  // namespace rankscope::probe::mpi
