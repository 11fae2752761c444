# Like frames.py, it needs no mpi4py.
import ctypes

ctypes.CDLL("libmpich.so.12").MPI_Init(None, None)


def look_up(table):
    return table["größe"]  # RAISES


look_up({})  # CALLS
