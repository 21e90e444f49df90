#pragma once

// Marks logic that is written once and compiled for both the CPU and the GPU.
#ifdef __CUDACC__
#define FAF_HD __host__ __device__
#else
#define FAF_HD
#endif
