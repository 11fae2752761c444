# Each line with a comment calls the method that it names. Rank 1 puts a NaN into the last sum.
import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
total = comm.allreduce
total(1)  # =allreduce
comm.bcast("text")  # =bcast
if comm.rank == 0:
    comm.send([1], 1)  # =send
else:
    comm.recv()  # =recv
comm.Allreduce(MPI.IN_PLACE, np.array([np.nan if comm.rank == 1 else 1.0]))  # =Allreduce
