# Rank 1 fails in the way that the argument names, while the others wait in a sum.
import ctypes
import os
import signal
import sys

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD


class Unstable(Exception):
    def __str__(self):
        print("formatted", flush=True)
        return f"unstable at step {self.args[0]}"


def fail(how):
    if how == "hook":
        sys.excepthook = lambda *_: comm.Abort(3)
    if how in ("raise", "hook"):
        raise ValueError("density below zero")  # RAISES
    if how == "segfault":
        ctypes.string_at(8)  # FAULTS
    if how == "abort":
        comm.Abort(3)  # ABORTS
    if how == "interrupt":
        os.kill(os.getpid(), signal.SIGINT)
    try:
        raise KeyError("caught")
    except KeyError:
        sys.excepthook(*sys.exc_info())


if comm.rank == 1:
    fail(sys.argv[1])  # CALLS
comm.Allreduce(MPI.IN_PLACE, np.ones(1))  # WAITS
if sys.argv[1] == "last" and comm.rank == 1:
    raise Unstable(7)  # LAST
sys.exit(0)
