"""The same kernels on an NVIDIA GPU, a lane to each thread. Only `threads` can be imported without Numba."""
