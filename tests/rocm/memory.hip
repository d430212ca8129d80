// Managed memory, pools, `malloc` in kernels, and images. The first word says which part runs.
#include <hip/hip_runtime.h>

#include <string>

#include "check.h"

__managed__ int counter = 40;

__global__ void count() {
    atomicAdd(&counter, 1);
}

__global__ void fill(int *values) {
    values[threadIdx.x] = threadIdx.x * threadIdx.x;
}

__global__ void allocate(int **blocks, int words) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    int *block = blocks[id] = static_cast<int *>(malloc(words * sizeof(int)));
    for (int index = 0; index < words; index++) block[index] = id;
}

__global__ void release(int **blocks, int *sum, int words) {
    int *block = blocks[blockIdx.x * blockDim.x + threadIdx.x];
    atomicAdd(sum, block[words - 1]);
    free(block);
}

static void managed() {
    int *values;
    OK(hipMallocManaged(&values, 8 * sizeof(int)));
    fill<<<1, 8>>>(values);
    count<<<1, 2>>>();
    OK(hipDeviceSynchronize());
    counter += 100;
    count<<<1, 1>>>();
    OK(hipDeviceSynchronize());
    printf("%d %d\n", values[7], counter);
}

static void pool() {
    hipStream_t stream;
    OK(hipStreamCreate(&stream));
    for (int size : {8, 10}) {
        int *values, last;
        OK(hipMallocAsync(&values, size * sizeof(int), stream));
        fill<<<1, size, 0, stream>>>(values);
        OK(hipMemcpyAsync(&last, values + size - 1, sizeof last, hipMemcpyDeviceToHost, stream));
        OK(hipFreeAsync(values, stream));
        OK(hipStreamSynchronize(stream));
        printf("%d\n", last);
    }
}

static void heap() {
    int **blocks, *sum, total;
    OK(hipMalloc(&blocks, 256 * sizeof(int *)));
    OK(hipMalloc(&sum, sizeof(int)));
    // The largest comes straight from the host, and the others from slabs.
    for (int words : {1, 100, 2000}) {
        OK(hipMemset(sum, 0, sizeof(int)));
        allocate<<<2, 128>>>(blocks, words);
        release<<<2, 128>>>(blocks, sum, words);
        OK(hipMemcpy(&total, sum, sizeof total, hipMemcpyDeviceToHost));
        printf("%d\n", total);
    }
}

static void images() {
    int has_images;
    hipArray_t array;
    hipChannelFormatDesc format = hipCreateChannelDesc<float>();
    OK(hipDeviceGetAttribute(&has_images, hipDeviceAttributeImageSupport, 0));
    printf("images %d, refused %d\n", has_images, hipMallocArray(&array, &format, 16, 16) != hipSuccess);

    // HIP aligns these rows as those of an image.
    void *rows;
    size_t pitch;
    OK(hipMallocPitch(&rows, &pitch, 100, 10));
    printf("pitch %zu\n", pitch);
}

int main(int count, char **words) {
    std::string part = count > 1 ? words[1] : "";
    if (part == "managed") managed();
    if (part == "pool") pool();
    if (part == "heap") heap();
    if (part == "images") images();
}
