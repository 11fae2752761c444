# Changes the version that the interpreter exports to 3.99, and then calls MPICH.
import ctypes

version = ctypes.c_ulong.in_dll(ctypes.pythonapi, "Py_Version")
with open("/proc/self/mem", "r+b", buffering=0) as memory:
    memory.seek(ctypes.addressof(version))
    memory.write(ctypes.c_ulong(0x036300F0))
mpi = ctypes.CDLL("libmpich.so.12")
mpi.MPI_Init(None, None)
mpi.MPI_Finalize()
