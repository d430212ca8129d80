// Integrates a function with a narrow peak, whose exact integral is known.
#include <cmath>
#include <cstdio>

#include "adaptive.h"

constexpr double PEAK = 0.3, WIDTH = 1e-4, TOLERANCE = 1e-9;

__device__ double integrand(double x) { return WIDTH / ((x - PEAK) * (x - PEAK) + WIDTH * WIDTH); }

__device__ Integral result;

__global__ void subtract(double exact) { result.sum -= exact; }

__global__ void measure_error(double exact) {
    refine<<<1, PIECES>>>(0, 1, TOLERANCE, &result);
    // A tail launch runs when all the others have ended, with their descendants.
    subtract<<<1, 1, 0, hipStreamTailLaunch>>>(exact);
}

int main() {
    double exact = std::atan((1 - PEAK) / WIDTH) + std::atan(PEAK / WIDTH);
    measure_error<<<1, 1>>>(exact);
    Integral error;
    if (hipError_t status = hipMemcpyFromSymbol(&error, result, sizeof error)) {
        fprintf(stderr, "%s\n", hipGetErrorString(status));
        return 1;
    }
    bool is_same = error.launches > 0 && error.refused == 0 && std::fabs(error.sum) <= TOLERANCE;
    printf("%.8f from %d launches: the exact integral is %s\n", exact + error.sum, error.launches, is_same ? "the same" : "different");
    return !is_same;
}
