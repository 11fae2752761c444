# Hands pyopencl's buffer to another loader, as to a library that links the system's, which then releases it.
import ctypes
import re
import sys

sys.dont_write_bytecode = True
from twice import buffer

handle = ctypes.c_void_p(buffer.int_ptr)
other = ctypes.CDLL(sys.argv[1])
assert other.clRetainMemObject(handle) == 0
buffer.release()
assert other.clReleaseMemObject(handle) == 0
with open("/proc/self/maps") as maps:
    print(*set(re.findall(r"libOpenCL-\S+", maps.read())))
