#include "probe/mpi/freed_handles.h"

#include "probe/core/thread.h"

namespace rankscope::probe::mpi {

#ifdef OPEN_MPI

namespace {

// The header of every Open MPI object. Freeing the object zeroes its reference count, and the allocator
// mostly overwrites its class.
struct ObjectHeader {
  uintptr_t object_class;
  int32_t references;
};

uintptr_t classes[kObjectKinds];

const ObjectHeader* HeaderOf(uint64_t key) {
  return reinterpret_cast<const ObjectHeader*>(key & ~uint64_t{1});
}

}  // namespace

void LearnObjectClass(ObjectKind kind, uint64_t key) {
  uintptr_t& known = classes[static_cast<int>(kind)];
  if (LoadAcquire(known) == 0) StoreRelease(known, HeaderOf(key)->object_class);
}

bool IsCertainlyFreed(ObjectKind kind, uint64_t key, size_t /*objects*/) {
  const ObjectHeader* header = HeaderOf(key);
  if (this_thread == nullptr) return false;
  if (!this_thread->CanRead(header, sizeof *header)) return true;
  return header->object_class != LoadAcquire(classes[static_cast<int>(kind)]) || header->references == 0;
}

#else

namespace {

constexpr size_t kLibrarysOwnObjects = 16;
constexpr size_t kMaxTried = 1024;

// MPICH hands out freed handles again, the latest first. Freeing them in reverse leaves its list as it was.
template <class Handle, class Create>
bool IsHandedOutAgain(uint64_t suspect, size_t objects, Create create, int (*destroy)(Handle*)) {
  Handle made[kMaxTried];
  const size_t most = Min(objects + kLibrarysOwnObjects, kMaxTried);
  size_t count = 0;
  bool found = false;
  while (!found && count < most && create(&made[count]) == MPI_SUCCESS)
    found = KeyOf(made[count++]) == suspect;
  while (count > 0) destroy(&made[--count]);
  return found;
}

#ifdef MPI_ABI_VERSION
// MPICH's handle is the address of its object, which starts with a number and a count of references.
bool IsFreedCommunicator(uint64_t key) {
  const auto* header = reinterpret_cast<const int32_t*>(key >> 1);
  return library.made_from_mpich && this_thread != nullptr &&
         this_thread->CanRead(header, 2 * sizeof *header) && header[1] <= 0;
}
#else
// MPICH refuses a communicator without references, and raises that error on one of the built-in two.
bool IsFreedCommunicator(uint64_t key) {
  const auto suspect = static_cast<MPI_Comm>(key);
  int initialized = 0;
  int finalized = 0;
  library.Initialized(&initialized);
  library.Finalized(&finalized);
  if (initialized == 0 || finalized != 0) return false;
  constexpr MPI_Comm kBuiltIn[] = {MPI_COMM_WORLD, MPI_COMM_SELF};
  MPI_Errhandler handlers[2];
  for (int index = 0; index < 2; ++index) {
    library.Comm_get_errhandler(kBuiltIn[index], &handlers[index]);
    library.Comm_set_errhandler(kBuiltIn[index], MPI_ERRORS_RETURN);
  }
  int inter = 0;
  const bool refused = library.Comm_test_inter(suspect, &inter) != MPI_SUCCESS;
  for (int index = 0; index < 2; ++index) {
    library.Comm_set_errhandler(kBuiltIn[index], handlers[index]);
    library.Errhandler_free(&handlers[index]);
  }
  return refused;
}
#endif

}  // namespace

void LearnObjectClass(ObjectKind /*kind*/, uint64_t /*key*/) {}

bool IsCertainlyFreed(ObjectKind kind, uint64_t key, size_t objects) {
  const auto create_type = [](MPI_Datatype* type) { return library.Type_contiguous(1, MPI_BYTE, type); };
  const auto create_operator = [](MPI_Op* op) {
    return library.Op_create([](void*, void*, int*, MPI_Datatype*) {}, 1, op);
  };
  switch (kind) {
    case ObjectKind::kCommunicator:
      return IsFreedCommunicator(key);
    case ObjectKind::kDatatype:
      return IsHandedOutAgain(key, objects, create_type, library.Type_free);
    case ObjectKind::kOperator:
      return IsHandedOutAgain(key, objects, create_operator, library.Op_free);
    default:
      // No extension makes a window.
      return true;
  }
}

#endif

}  // namespace rankscope::probe::mpi
