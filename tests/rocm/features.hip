// A HIP program as people write them. The first word says which part runs.
#include <hip/hip_runtime.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cassert>
#include <csignal>
#include <ctime>
#include <numeric>
#include <string>
#include <vector>

#include "check.h"

__device__ int total;
__constant__ int weights[2];

__global__ void accumulate(int *values, int count) {
    int id = blockIdx.x * blockDim.x + threadIdx.x;
    if (id < count) atomicAdd(&total, values[id] *= weights[id % 2]);
}

__global__ void greet(int round) {
    printf("round %d, %s %u\n", round, "group", (unsigned)blockIdx.x);
}

// The index is known only at run time, so the array lives in scratch.
template <int SIZE> __global__ void look_up(int *slot) {
    volatile int squares[SIZE];
    for (int index = 0; index < SIZE; index++) squares[index] = index * index;
    *slot = squares[*slot];
}

__global__ void await(volatile int *flag, int *out) {
    while (!*flag) __builtin_amdgcn_s_sleep(1);
    *out = *flag;
}

__global__ void store(int *to, int value) {
    assert(value != 13);
    *to = value;
}

static int fetch(const int *device) {
    int value;
    OK(hipMemcpy(&value, device, sizeof value, hipMemcpyDeviceToHost));
    return value;
}

static int *put(int value) {
    int *device;
    OK(hipMalloc(&device, sizeof value));
    OK(hipMemcpy(device, &value, sizeof value, hipMemcpyHostToDevice));
    return device;
}

static void streams() {
    const int count = 10000, factors[2] = {2, 3};
    int *pinned, *device, sum;
    float milliseconds;
    hipStream_t first, second;
    hipEvent_t start, copied, done;
    OK(hipHostMalloc(&pinned, count * sizeof(int)));
    OK(hipMalloc(&device, count * sizeof(int)));
    std::iota(pinned, pinned + count, 0);
    for (auto *stream : {&first, &second}) OK(hipStreamCreate(stream));
    for (auto *event : {&start, &copied, &done}) OK(hipEventCreate(event));
    OK(hipMemcpyToSymbol(HIP_SYMBOL(weights), factors, sizeof factors));

    OK(hipEventRecord(start, first));
    OK(hipMemcpyAsync(device, pinned, count * sizeof(int), hipMemcpyHostToDevice, first));
    OK(hipEventRecord(copied, first));
    OK(hipStreamWaitEvent(second, copied, 0));
    accumulate<<<count / 256 + 1, 256, 0, second>>>(device, count);
    OK(hipMemcpyAsync(pinned, device, count * sizeof(int), hipMemcpyDeviceToHost, second));
    OK(hipEventRecord(done, second));
    OK(hipEventSynchronize(done));
    OK(hipEventElapsedTime(&milliseconds, start, done));
    OK(hipMemcpyFromSymbol(&sum, HIP_SYMBOL(total), sizeof sum));
    printf("total %d, last %d, time passed %d\n", sum, pinned[count - 1], milliseconds > 0);

    for (int round = 0; round < 2; round++) greet<<<1, 1>>>(round);
    OK(hipDeviceSynchronize());

    // The kernel runs until the host, which must not be held up, tells it to stop.
    *pinned = 0;
    await<<<1, 1, 0, first>>>(pinned, device);
    usleep(20000);
    printf("still running %d\n", hipStreamQuery(first) == hipErrorNotReady);
    *(volatile int *)pinned = 42;
    OK(hipStreamSynchronize(first));
    printf("saw %d\n", fetch(device));
}

static void scratch() {
    int *slot = put(9);
    look_up<100><<<1, 1>>>(slot);
    look_up<20000><<<1, 1>>>(slot);
    look_up<20000><<<1, 1>>>(put(1));
    printf("%d\n", fetch(slot));
}

// Every size and alignment takes its own path through the runtimes' copy and fill kernels.
static void copies() {
    const size_t room = (5 << 20) + 8;
    std::vector<unsigned char> source(room), result(room);
    unsigned char *from, *to;
    for (size_t index = 0; index < room; index++) source[index] = index * 31 + index / 253;
    OK(hipMalloc(&from, room));
    OK(hipMalloc(&to, room));
    int wrong = 0;
    for (size_t size : {1, 3, 64, 4099, 5 << 20}) {
        for (size_t shift : {0, 1}) {
            // From the start, since HIP 5.2 overruns when a short fill is not aligned.
            OK(hipMemset(to, 0xab, size + 3));
            OK(hipMemcpy(from + 3 * shift, &source[shift], size, hipMemcpyHostToDevice));
            OK(hipMemcpy(to + shift, from + 3 * shift, size, hipMemcpyDeviceToDevice));
            OK(hipMemcpy(result.data(), to + shift, size + 2, hipMemcpyDeviceToHost));
            wrong += !std::equal(&result[0], &result[size], &source[shift]) || result[size + 1] != 0xab;
        }
    }
    OK(hipMemcpy2D(to, 4, from, 100, 4, 3, hipMemcpyDeviceToDevice));
    OK(hipMemcpy(result.data(), to, 12, hipMemcpyDeviceToHost));
    wrong += result[9] != source[199];

    int *registered;
    OK(hipHostRegister(result.data(), room, hipHostRegisterMapped));
    OK(hipHostGetDevicePointer((void **)&registered, result.data(), 0));
    store<<<1, 1>>>(registered, 77);
    OK(hipDeviceSynchronize());
    printf("wrong %d, registered %d, too large %d\n", wrong, result[0], hipMalloc(&to, 1ull << 40) == hipErrorOutOfMemory);
}

static void devices() {
    int count;
    OK(hipGetDeviceCount(&count));
    for (int index = 0; index < count; index++) {
        hipDeviceProp_t properties;
        OK(hipSetDevice(index));
        OK(hipGetDeviceProperties(&properties, index));
        int *slot = put(0);
        store<<<1, 1>>>(slot, 100 + index);
        printf("%s %d\n", properties.gcnArchName, fetch(slot));
    }
}

static void idle() {
    fetch(put(1));
    usleep(300000);
    clock_t before = clock();
    sleep(1);
    printf("%ld\n", (clock() - before) * 100 / CLOCKS_PER_SEC);
}

// One child is forked before HIP starts, and one is started while it runs.
static void family(const char *self) {
    if (fork() == 0) return devices();
    wait(nullptr);
    int *slot = put(5);
    OK(system(("$WAVEKIT_TEST_RUNNER " + std::string(self) + " devices").c_str()));
    printf("parent %d\n", fetch(slot));
}

int main(int count, char **words) {
    std::string part = count > 1 ? words[1] : "";
    setvbuf(stdout, nullptr, _IOLBF, 0);
    if (part == "streams") streams();
    if (part == "scratch") scratch();
    if (part == "copies") copies();
    if (part == "devices") devices();
    if (part == "idle") idle();
    if (part == "family") family(words[0]);
    if (part == "fault") store<<<1, 1>>>((int *)0x1230, 1);
    if (part == "assert") store<<<1, 1>>>(put(0), 13);
    if (part == "signal") fetch(put(0)), raise(SIGTERM);
    OK(hipDeviceSynchronize());
    return part == "status" ? 42 : 0;
}
