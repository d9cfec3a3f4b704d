#pragma once

// Marks a scalar function that serves the CPU's loops and the GPU's kernels alike.
#ifdef __CUDACC__
#define DISTTRAIN_PORTABLE __host__ __device__
#else
#define DISTTRAIN_PORTABLE
#endif
