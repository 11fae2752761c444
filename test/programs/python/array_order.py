# Arrays whose order differs between sender and receiver, and correct twins. (2 ranks)
import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
first = comm.rank == 0


def c(*shape):
    return np.zeros(shape)


def f(*shape):
    return np.zeros(shape, order="F")


def exchange(sent, received):
    if first:
        comm.Send(sent, 1)
    else:
        comm.Recv(received, 0)


# Each fault has an MPI function of its own.
comm.Gather(c(3, 2).T, c(4, 3) if first else None)
comm.Scatter(f(2, 4, 3) if first else None, c(4, 3))
comm.Allgatherv(f(2 + comm.rank, 4), [c(5, 4), [8, 12]])
comm.Allreduce(MPI.IN_PLACE, c(2, 3) if first else f(2, 3))
comm.Bcast(f(3, 3) if first else c(3, 3))
comm.Scan(np.arange(9.0).reshape(3, 3).T, c(3, 3))
(comm.Isend(f(2, 3), 1) if first else comm.Irecv(c(2, 3), 0)).Wait()

exchange(f(2, 3), f(2, 3))
exchange(c(2, 3), c(3, 2))
exchange(f(6), c(6))
exchange(f(6, 1), c(6, 1))
exchange(f(1, 6), c(2, 3))
exchange(f(2, 3), c(6))
exchange(c(6), f(2, 3))
exchange(f(2, 3), c(3, 2))
exchange(c(2, 3, 4), f(4, 3, 2))
exchange([f(2, 3), 2, MPI.DOUBLE], c(2, 3))
transposing = MPI.DOUBLE.Create_vector(2, 1, 3).Create_resized(0, 8).Commit()
exchange(f(2, 3), [c(2, 3), 3, transposing])
transposing.Free()
comm.Allgather(f(2, 3), c(6, 2))
comm.Allgather(f(2, 3), c(2, 3, 2))
comm.Allgather(f(2, 3), f(2, 6))
comm.Allgather(f(2, 3), c(12))
comm.Reduce(f(2, 3), f(2, 3))
# Symmetric but for rounding, and so the same in either order.
covariance = np.asfortranarray([[2, 0.1 + 0.2, 1], [0.3, 5, 4], [1, 4, 7]])
comm.Reduce(covariance, c(3, 3))
comm.Allgather(covariance, c(2, 3, 3))
exchange(covariance, c(3, 3))
exchange(covariance * 1j, c(3, 3).astype(complex))
# The same memory at the same site, seen in one order and then in the other.
square = c(3, 3)
for view in (square, square.T, square):
    exchange(view, view)
