# Like frames.py, it needs no mpi4py. One thread sleeps, and the other waits for a message.
import ctypes
import threading

mpi = ctypes.CDLL("libmpich.so.12")
SELF, BYTE, IGNORE = 0x44000001, 0x4C00010D, 1


def sleep(ready):
    ready.set(), threading.Event().wait()  # SLEEPS


def receive():
    mpi.MPI_Recv(None, 0, BYTE, 0, 0, SELF, ctypes.c_void_p(IGNORE))  # WAITS


mpi.MPI_Init(None, None)
ready = threading.Event()
threading.Thread(target=sleep, args=[ready], daemon=True).start()
ready.wait()
receive()  # CALLS
