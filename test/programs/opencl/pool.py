import multiprocessing

import numpy
import pyopencl as cl


def work(value):
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=numpy.int32([value]))
    result = numpy.int32([0])
    cl.enqueue_copy(cl.CommandQueue(context), result, buffer)
    return int(result[0])


cl.get_platforms()
with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
    print(pool.map(work, [7, 8], chunksize=1))
