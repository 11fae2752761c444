# Correct. script.py STUBS OTHER_MPI: a serial solver runs before and after MPI is loaded, beside an unused MPI.
import ctypes
import sys

solver = ctypes.CDLL(sys.argv[1])
ctypes.CDLL(sys.argv[2])
before = solver.solve()

import numpy as np
from mpi4py import MPI

world = MPI.COMM_WORLD
total = np.zeros(4)
world.Allreduce(np.ones(4), total)
line = f"rank {world.rank} of {world.size}: {before} {solver.solve()} {total[0]} {world.bcast('x')}"
lines = world.gather(line)
if lines:
    print("\n".join(lines))
