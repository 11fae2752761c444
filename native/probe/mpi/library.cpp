#include "probe/mpi/library.h"

#include <dlfcn.h>

namespace rankscope::probe::mpi {

Library library;

namespace {

void* library_handle;
RealFunctionOf real_function_of;

template <class Pointer>
void Find(Pointer& function, const char* name) {
  function = reinterpret_cast<Pointer>(real_function_of(dlsym(library_handle, name)));
}

}  // namespace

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
#ifdef OPEN_MPI
  library.completed_requests[0] = static_cast<MPI_Request>(FindObject("ompi_request_empty"));
  library.completed_requests[1] = static_cast<MPI_Request>(FindObject("ompi_request_empty_send"));
#endif
}

}  // namespace rankscope::probe::mpi
