#pragma once

#define LAUNCH_BY_MACRO(kernel, ...) kernel<<<1, 1>>>(__VA_ARGS__)

template <int VALUE> __global__ void store(int *to) { *to = VALUE; }

inline __device__ void launch_in_header(int *to) { store<17><<<1, 1>>>(to); }
