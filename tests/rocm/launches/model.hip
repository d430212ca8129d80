// The order of launches from the device, their errors, and how they look to the host. The argument names a part.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstring>
#include <string>
#include <thread>
#include <vector>

#define CHECK(call) \
    if (hipError_t error = (call)) printf("line %d gave %d\n", __LINE__, error)

// Each appends a digit, so the number shows the order.
__global__ void append(long *to, int digit) { *to = *to * 10 + digit; }
__global__ void append_later(long *to, int digit, int depth) {
    if (depth == 0) *to = *to * 10 + digit;
    else append_later<<<1, 1>>>(to, digit, depth - 1);
}
__global__ void count(int *to) { atomicAdd(to, 1); }
__global__ void count_later(int *to) { count<<<1, 1, 0, hipStreamFireAndForget>>>(to); }
__global__ void copy(long *to, const int *from) { *to = *from; }

__global__ void order(long *out, int *counter) {
    append_later<<<1, 1>>>(out, 1, 3);
    append<<<1, 1>>>(out, 2);
    append_later<<<1, 1>>>(out, 3, 1);
    append<<<1, 1>>>(out, 4);

    hipStream_t first, second;
    hipEvent_t event;
    CHECK(hipStreamCreateWithFlags(&first, hipStreamNonBlocking));
    CHECK(hipStreamCreateWithFlags(&second, hipStreamNonBlocking));
    CHECK(hipEventCreateWithFlags(&event, hipEventDisableTiming));
    append_later<<<1, 1, 0, first>>>(out + 1, 1, 4);
    CHECK(hipEventRecord(event, first));
    CHECK(hipStreamWaitEvent(second, event, 0));
    append<<<1, 1, 0, second>>>(out + 1, 2);
    CHECK(hipEventRecord(event, second));
    CHECK(hipStreamWaitEvent(first, event, 0));
    append<<<1, 1, 0, first>>>(out + 1, 3);
    CHECK(hipEventDestroy(event));
    CHECK(hipStreamDestroy(first));
    CHECK(hipStreamDestroy(second));

    append_later<<<1, 1, 0, hipStreamTailLaunch>>>(out, 5, 2);
    append<<<1, 1, 0, hipStreamTailLaunch>>>(out, 6);
    copy<<<1, 1, 0, hipStreamTailLaunch>>>(out + 2, counter);
    for (int index = 0; index < 50; index++) count_later<<<1, 2, 0, hipStreamFireAndForget>>>(counter);
}

__global__ void each_block(long *out) {
    for (int turn = 0; turn < 3; turn++) {
        if (threadIdx.x == 40 * turn) append_later<<<1, 1>>>(out + blockIdx.x, turn + 1, 2 - turn);
        __syncthreads();
    }
}

__global__ void loop(long *out, int left) {
    ++*out;
    if (left > 1) loop<<<1, 1, 0, hipStreamTailLaunch>>>(out, left - 1);
}

__global__ void __launch_bounds__(64) small(int *) {}

__global__ void errors(int *counter) {
    __shared__ int shared;
    int own = 0;
    if (threadIdx.x == 1) count<<<1, 1025>>>(counter);
    __syncthreads();
    if (threadIdx.x == 0) printf("another thread: %s\n", hipGetErrorName(hipGetLastError()));
    __syncthreads();
    if (threadIdx.x == 0) return;
    count<<<1, 1>>>(counter);
    printf("large group: %s", hipGetErrorName(hipPeekAtLastError()));
    printf(", %s", hipGetErrorString(hipGetLastError()));
    printf(", then %d\n", hipGetLastError());
    small<<<1, 65>>>(counter);
    printf("bounds: %s\n", hipGetErrorName(hipGetLastError()));
    count<<<0, 1>>>(counter);
    printf("empty: %s\n", hipGetErrorName(hipGetLastError()));
    count<<<1, 1, 1 << 20>>>(counter);
    printf("LDS: %s\n", hipGetErrorName(hipGetLastError()));
    count<<<1, 1>>>(*counter ? &shared : &own);
    printf("local: %s\n", hipGetErrorName(hipGetLastError()));
    count<<<1, 1, 0, (hipStream_t)counter>>>(counter);
    printf("stream: %s\n", hipGetErrorName(hipGetLastError()));
    void (*nothing)(int *) = *counter ? small : nullptr;
    nothing<<<1, 1>>>(counter);
    printf("pointer: %s\n", hipGetErrorName(hipGetLastError()));
}

__global__ void flood(int *counters) {
    count<<<1, 1>>>(counters);
    if (hipGetLastError() == hipErrorLaunchPendingCountExceeded) atomicAdd(counters + 1, 1);
}

__global__ void release(char *memory) { CHECK(hipFree(memory)); }

__global__ void transfers(char *out) {
    char *scratch;
    CHECK(hipMalloc(&scratch, 4000));
    CHECK(hipMemsetAsync(scratch, 'a', 4000));
    CHECK(hipMemsetAsync(scratch + 3997, 'b', 2, 0));
    CHECK(hipMemcpyAsync(out, scratch + 3992, 8, hipMemcpyDeviceToDevice));
    CHECK(hipMemset2DAsync(out + 8, 3, 'c', 2, 2));
    CHECK(hipMemcpy2DAsync(out + 10, 3, out + 6, 1, 1, 2, hipMemcpyDeviceToDevice));
    release<<<1, 1>>>(scratch);
}

__global__ void allocate(char **to) { *to = (char *)malloc(1); }
__global__ void allocate_in_child(char **to) { allocate<<<1, 1>>>(to); }
__global__ void free_first(char **memory) { free(*memory); }

__device__ int variable;
__global__ void double_variable() { variable *= 2; }
__global__ void use_variable() { double_variable<<<1, 1>>>(); }

__global__ void wait_for(volatile int *flag) {
    while (!*flag) __builtin_amdgcn_s_sleep(1);
}
__global__ void raise_flag(volatile int *flag) { *flag = 1; }
__global__ void wait_in_child(int *flag) { wait_for<<<1, 1>>>(flag); }
__global__ void raise_in_child(int *flag) { raise_flag<<<1, 1>>>(flag); }

__global__ void overrun(int *to) { to[4] = 1; }
__global__ void overrun_in_child(int *to) { overrun<<<1, 1>>>(to); }

template <class T> T *zeros(int count) {
    T *memory;
    CHECK(hipMalloc(&memory, count * sizeof(T)));
    CHECK(hipMemset(memory, 0, count * sizeof(T)));
    CHECK(hipDeviceSynchronize());
    return memory;
}

template <class T> void show(const T *memory, int count) {
    std::vector<T> values(count);
    CHECK(hipMemcpy(values.data(), memory, count * sizeof(T), hipMemcpyDefault));
    for (T value : values) printf("%ld ", long(value));
    printf("\n");
}

void stays_asynchronous() {
    int *flags;
    CHECK(hipHostMalloc(&flags, 8, hipHostMallocCoherent));
    flags[0] = flags[1] = 0;
    hipStream_t waiting, raising;
    CHECK(hipStreamCreateWithFlags(&waiting, hipStreamNonBlocking));
    CHECK(hipStreamCreateWithPriority(&raising, hipStreamNonBlocking, 1));
    wait_in_child<<<1, 1, 0, waiting>>>(flags);
    printf("running %d\n", hipStreamQuery(waiting) == hipErrorNotReady);
    __atomic_store_n(flags, 1, __ATOMIC_RELEASE);
    wait_in_child<<<1, 1, 0, waiting>>>(flags + 1);
    raise_in_child<<<1, 1, 0, raising>>>(flags + 1);
    CHECK(hipDeviceSynchronize());
    printf("ended %d\n", hipStreamQuery(waiting) == hipSuccess);
}

void many_threads() {
    long *out = zeros<long>(6);
    std::vector<std::thread> threads;
    for (long *own = out; own < out + 6; own++) {
        threads.emplace_back([=] {
            hipStream_t stream;
            CHECK(hipStreamCreate(&stream));
            for (int digit = 1; digit < 9; digit += 2) {
                append_later<<<1, 1, 0, stream>>>(own, digit, 2);
                append<<<1, 1, 0, stream>>>(own, digit + 1);
            }
            hipEvent_t event;
            CHECK(hipEventCreate(&event));
            CHECK(hipEventRecord(event, stream));
            CHECK(hipEventSynchronize(event));
            CHECK(hipStreamDestroy(stream));
        });
    }
    for (std::thread &thread : threads) thread.join();
    show(out, 6);
}

void capture() {
    int *counter = zeros<int>(1);
    hipStream_t stream;
    hipGraph_t graph;
    hipGraphExec_t ready;
    CHECK(hipStreamCreate(&stream));
    CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    count<<<1, 1, 0, stream>>>(counter);
    CHECK(hipStreamEndCapture(stream, &graph));
    CHECK(hipGraphInstantiate(&ready, graph, nullptr, nullptr, 0));
    CHECK(hipGraphLaunch(ready, stream));
    CHECK(hipStreamSynchronize(stream));
    show(counter, 1);

    CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    count_later<<<1, 1, 0, stream>>>(counter);
    printf("launch %d\n", hipGetLastError());
    printf("capture failed %d\n", hipStreamEndCapture(stream, &graph) != hipSuccess);
}

__managed__ int managed;
__global__ void count_managed() { count<<<1, 1>>>(&managed); }

int main(int, char **arguments) {
    std::string part = arguments[1];
    if (part == "order") {
        long *out = zeros<long>(7);
        order<<<1, 1>>>(out, zeros<int>(1));
        append<<<1, 1>>>(out, 7);
        each_block<<<3, 96>>>(out + 3);
        loop<<<1, 1>>>(out + 6, 1100);
        show(out, 7);
    } else if (part == "errors") {
        int *counters = zeros<int>(3);
        errors<<<1, 2>>>(counters + 2);
        CHECK(hipDeviceSynchronize());
        size_t limit;
        CHECK(hipDeviceSetLimit(hipLimitDevRuntimePendingLaunchCount, 100));
        CHECK(hipDeviceGetLimit(&limit, hipLimitDevRuntimePendingLaunchCount));
        flood<<<3, 50>>>(counters);
        printf("limit %zu: ", limit);
        show(counters, 3);
        flood<<<1, 2000>>>(counters);
        printf("from the host: %d\n", hipGetLastError());
    } else if (part == "memory") {
        // The host's launch is the first that HIP sees use the heap, but the last to run.
        char **block = zeros<char *>(1);
        allocate_in_child<<<1, 1>>>(block);
        free_first<<<1, 1>>>(block);
        char *out = zeros<char>(15), text[15];
        transfers<<<1, 1>>>(out);
        CHECK(hipMemcpy(text, out, sizeof text, hipMemcpyDeviceToHost));
        int value = 21;
        CHECK(hipMemcpyToSymbol(variable, &value, sizeof value));
        use_variable<<<1, 1>>>();
        CHECK(hipMemcpyFromSymbol(&value, variable, sizeof value));
        printf("%s %d\n", text, value);
    } else if (part == "streams") {
        stays_asynchronous();
        many_threads();
    } else if (part == "managed") {
        // HIP sets the variable up at the program's first launch.
        managed = 5;
        count_managed<<<1, 1>>>();
        CHECK(hipDeviceSynchronize());
        count_managed<<<1, 1, 0, hipStreamPerThread>>>();
        CHECK(hipStreamSynchronize(hipStreamPerThread));
        printf("%d\n", managed);
    } else if (part == "capture") {
        capture();
    } else if (part == "devices") {
        for (int device : {1, 0, 0}) {
            CHECK(hipSetDevice(device));
            int *counter = zeros<int>(1);
            count_later<<<2, 3>>>(counter);
            show(counter, 1);
            CHECK(hipDeviceReset());
        }
    } else if (part == "overrun") {
        overrun_in_child<<<1, 1>>>(zeros<int>(4));
    }
    // The last part ends with its work still to be done.
}
