# Rank 1 puts a NaN into the first of two sums.
import numpy as np
from mpi4py import MPI

world = MPI.COMM_WORLD
world.Allreduce(MPI.IN_PLACE, np.array([np.nan if world.rank == 1 else 1.0]))
world.Allreduce(MPI.IN_PLACE, np.ones(1))
