// Adaptive integration by Simpson's rule. Each thread takes a piece, and launches a block for it if it is too rough.
#include "adaptive.h"

static __device__ double simpson(double low, double high) {
    return (high - low) / 6 * (integrand(low) + 4 * integrand((low + high) / 2) + integrand(high));
}

__global__ void refine(double low, double high, double tolerance, Integral *result) {
    double width = (high - low) / PIECES;
    double start = low + threadIdx.x * width, middle = start + width / 2, end = start + width;
    double coarse = simpson(start, end), fine = simpson(start, middle) + simpson(middle, end);
    // The finer sum is about 16 times as close.
    if (fabs(fine - coarse) <= 15 * tolerance / PIECES || middle == start) {
        atomicAdd(&result->sum, fine + (fine - coarse) / 15);
        return;
    }
    hipStream_t stream;
    (void)hipStreamCreateWithFlags(&stream, hipStreamNonBlocking);
    refine<<<1, PIECES, 0, stream>>>(start, end, tolerance / PIECES, result);
    (void)hipStreamDestroy(stream);
    atomicAdd(hipGetLastError() == hipSuccess ? &result->launches : &result->refused, 1);
}
