# A request keeps its array alive, so an array is lost with its request. No message ever comes.
import numpy as np
from mpi4py import MPI

comm = MPI.COMM_SELF
for size in (4, 4000):
    request = comm.Irecv(np.empty(size), 0)
    request.Cancel()
    request.Wait()

comm.Irecv(np.empty(4), 0)  # [small]
large = comm.Irecv(np.empty(4000), 0)  # [large]
del large  # [collected]
left_to_the_end = comm.Irecv(np.empty(4000), 0)
