# Sends one object and broadcasts one array. (2 ranks)
import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD


class Cell:
    def __init__(self):
        self.name = "<b>née</b>"
        self.corners = [(0, 0.5), (1, float("nan"))]


field = np.arange(6.0).reshape(3, 2).T
cloud = np.array([(1, 0.5), (2, 1.5)], [("id", "i4"), ("mass", "f8")])
if comm.rank == 0:
    comm.isend({"step": 3, "cell": Cell(), "field": field, "cloud": cloud, "ids": list(range(250))}, 1).wait()
else:
    comm.recv(source=0)
comm.Bcast(field)
