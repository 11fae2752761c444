# Sends objects by mpi4py's lower-case methods, and arrays by its upper-case ones. The tag names the case. (2 ranks)
import pickle

import numpy as np
from mpi4py import MPI
from mpi4py.util import dtlib, pkl5

comm = MPI.COMM_WORLD
rank = comm.rank


class Cell:
    def __init__(self):
        self.name = "<b>née</b>"
        self.corners = [(0, 0.5), (1, float("nan"))]


def pass_object(value, tag, over=comm):
    if rank == 0:
        over.send(value, 1, tag)
    else:
        over.recv(source=0, tag=tag)


def pass_array(array, tag, *datatype):
    message = [array, *datatype] if datatype else array
    if rank == 0:
        comm.Send(message, 1, tag)
    else:
        comm.Recv(message, 0, tag)


pass_object({"step": 3, "cell": Cell(), "field": np.arange(6.0).reshape(3, 2).T, "ids": list(range(250))}, 1)
(comm.isend([1, None], 1, 2) if rank == 0 else comm.irecv(source=0, tag=2)).wait()
pass_object({"step": 4, "field": np.arange(1_000_000.0)}, 3)
pass_object({"a": np.arange(40_000.0), "b": np.full(40_000, 7)}, 4, pkl5.Intracomm(comm))
pass_array(np.frombuffer(pickle.dumps("padded") + b"\0", np.uint8).copy(), 5, MPI.BYTE)
comm.bcast(("from", rank))
comm.gather({"rank": rank})
comm.scatter(["a", "b"])
comm.allgather(rank + 0.5)
comm.alltoall([[rank, peer] for peer in range(2)])
comm.allreduce(10**20 + rank)
pkl5.Intracomm(comm).bcast(np.ones(40_000))

pass_array(np.asfortranarray(np.arange(6.0).reshape(2, 3)), 10)
particle = np.dtype([("id", "i4"), ("größe", "f8"), ("velocity", "f4", (2,))], align=True)
cloud = np.array([(1, 0.5, (1, 2)), (2, 1.5, (3, 4))], particle)
datatype = dtlib.from_numpy_dtype(particle).Commit()
pass_array(cloud, 11, datatype)
pass_array(cloud, 12, MPI.BYTE)
pass_array(bytearray(4), 14)
pass_array(np.zeros((2, 3)), 15, 2, MPI.DOUBLE)
comm.Allreduce(np.ones((2, 2), np.float32), np.zeros(4, np.float32))
# One site, one address and one count, in ever other shapes.
memory = np.zeros(12, np.int32)
for call in range(3000):
    memory[0] = rows = (2, 3, 4, 6)[call % 4]
    pass_array(memory.reshape(rows, -1), 13)
pass_array(cloud, 16, datatype)
datatype.Free()
