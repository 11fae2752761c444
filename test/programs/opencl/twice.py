import numpy as np
import pyopencl as cl

context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context)
values = np.arange(4, dtype=np.int32)
buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
source = "kernel void twice(global int* v) { v[get_global_id(0)] *= 2; }"
cl.Program(context, source).build().twice(queue, values.shape, None, buffer)
cl.enqueue_copy(queue, values, buffer)
print(*values)
