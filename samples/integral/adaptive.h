#pragma once

#include <hip/hip_runtime.h>

// The function to integrate, which the program defines.
__device__ double integrand(double x);

struct Integral {
    double sum;
    int launches, refused;
};

// The threads that `refine` must be launched with, in one block.
constexpr int PIECES = 32;

// Adds the integral from `low` to `high` to the result, within `tolerance`.
__global__ void refine(double low, double high, double tolerance, Integral *result);
