"""Times NumPy's sort for the Go benchmarks in the folder above, which run it.

Usage: main.py int64|int32|float64 LENGTH WARM_UP_NS MEASURE_NS < KEYS
KEYS is one or more inputs of that length, as they lie in memory.
It prints the mean nanoseconds per sort.
"""

import sys
from time import perf_counter_ns as now

import numpy

length, warm_up, measure = map(int, sys.argv[2:])
inputs = numpy.frombuffer(sys.stdin.buffer.read(), sys.argv[1]).reshape(-1, length)
work = inputs.copy()


def mean(duration):
    began, total, sorts = now(), 0, 0
    while sorts == 0 or now() - began < duration:
        numpy.copyto(work, inputs)
        start = now()
        work.sort()  # Each row, in place and in one call, so that Python's own time does not count.
        total += now() - start
        sorts += len(work)
    return total / sorts


mean(warm_up)
print(mean(measure))
