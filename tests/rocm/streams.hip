// Work in several streams. The argument `wrong` runs the cases that race, and `right` those that do not.
// Each of the two calls of a race ends in a comment with the name of its case.
#include <hip/hip_runtime.h>

#include <atomic>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

#include "check.h"

constexpr int N = 64;
constexpr size_t BYTES = N * sizeof(int);

__device__ int table[N];

__global__ void fill(int *out, int value) { out[threadIdx.x] = value; }
__global__ void copy(int *out, const int *in) { out[threadIdx.x] = in[threadIdx.x]; }
__global__ void count(int *total) { atomicAdd(total, 1); }
__global__ void look_up(int *out) { out[threadIdx.x] = table[threadIdx.x]; }
__global__ void follow(int **where) { (*where)[threadIdx.x] = 1; }
__global__ void say(int *out) { out[0] = printf("%s", ""); }

__global__ void publish(int *data, int *flag) {
    *data = 7;
    __threadfence_system();
    atomicExch(flag, 1);
}

__global__ void await(int *out, const int *data, int *flag) {
    while (atomicAdd(flag, 0) == 0) {}
    __threadfence();
    *out = *data;
}

struct Case {
    hipStream_t a, b, alone;
    hipEvent_t event;
    int *x, *y, *z, *pinned;

    Case() {
        OK(hipStreamCreate(&a));
        OK(hipStreamCreate(&b));
        OK(hipStreamCreateWithFlags(&alone, hipStreamNonBlocking));
        OK(hipEventCreateWithFlags(&event, hipEventDisableTiming));
        for (int **buffer : {&x, &y, &z}) {
            OK(hipMalloc(buffer, BYTES));
            OK(hipMemset(*buffer, 0, BYTES));
        }
        OK(hipHostMalloc(&pinned, BYTES));
        pinned[0] = 0;
        OK(hipDeviceSynchronize());
    }

    ~Case() {
        OK(hipDeviceSynchronize());
        for (int *buffer : {x, y, z}) OK(hipFree(buffer));
        OK(hipHostFree(pinned));
        OK(hipEventDestroy(event));
        for (hipStream_t stream : {a, b, alone}) OK(hipStreamDestroy(stream));
    }
};

static hipGraphExec_t graph_that_fills(Case &c) {
    hipGraph_t graph;
    hipGraphExec_t ready;
    OK(hipStreamBeginCapture(c.a, hipStreamCaptureModeGlobal));
    OK(hipMemsetAsync(c.x, 0, BYTES, c.a));
    fill<<<1, N, 0, c.a>>>(c.x, 1);
    OK(hipStreamEndCapture(c.a, &graph));
    OK(hipGraphInstantiate(&ready, graph, nullptr, nullptr, 0));
    return ready;
}

static void wrong() {
    {
        Case c;
        fill<<<1, N, 0, c.a>>>(c.x, 1);  // nothing between
        copy<<<1, N, 0, c.b>>>(c.y, c.x);  // nothing between
    }
    {
        Case c;
        fill<<<1, N, 0, c.a>>>(c.x, 1);  // time is no order
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
        fill<<<1, N, 0, c.b>>>(c.x, 2);  // time is no order
    }
    {
        Case c;
        OK(hipEventRecord(c.event, c.a));
        fill<<<1, N, 0, c.a>>>(c.x, 1);  // event too early
        OK(hipStreamWaitEvent(c.b, c.event, 0));
        copy<<<1, N, 0, c.b>>>(c.y, c.x);  // event too early
    }
    {
        Case c;
        fill<<<1, N, 0, c.a>>>(c.x, 1);  // wait before the record
        OK(hipStreamWaitEvent(c.b, c.event, 0));
        OK(hipEventRecord(c.event, c.a));
        copy<<<1, N, 0, c.b>>>(c.y, c.x);  // wait before the record
    }
    {
        Case c;
        fill<<<1, N, 0, c.a>>>(c.x, 1);  // waits for the wrong stream
        OK(hipStreamSynchronize(c.b));
        copy<<<1, N, 0, c.b>>>(c.y, c.x);  // waits for the wrong stream
    }
    {
        Case c;
        int host[N];
        fill<<<1, N, 0, c.alone>>>(c.x, 1);  // non-blocking stream
        OK(hipMemcpy(host, c.x, BYTES, hipMemcpyDeviceToHost));  // non-blocking stream
    }
    {
        Case c;
        OK(hipMemcpyAsync(c.x, c.pinned, BYTES, hipMemcpyHostToDevice, c.a));  // upload
        copy<<<1, N, 0, c.b>>>(c.y, c.x);  // upload
    }
    {
        Case c;
        OK(hipMemsetAsync(c.x, 1, BYTES, c.a));  // fill and copy
        OK(hipMemcpyAsync(c.y, c.x, BYTES, hipMemcpyDeviceToDevice, c.b));  // fill and copy
    }
    {
        Case c;
        OK(hipMemsetAsync(c.x, 0, sizeof(int), c.a));  // zeroed while counting
        count<<<1, N, 0, c.b>>>(c.x);  // zeroed while counting
    }
    {
        Case c;
        look_up<<<1, N, 0, c.a>>>(c.y);  // variable
        OK(hipMemcpyToSymbolAsync(HIP_SYMBOL(table), c.pinned, BYTES, 0, hipMemcpyHostToDevice, c.b));  // variable
    }
    {
        Case c;
        OK(hipMemcpy(c.y, &c.x, sizeof c.x, hipMemcpyHostToDevice));
        follow<<<1, N, 0, c.a>>>(reinterpret_cast<int **>(c.y));  // pointer in a buffer
        follow<<<1, N, 0, c.b>>>(reinterpret_cast<int **>(c.y));  // pointer in a buffer
    }
    {
        Case c;
        fill<<<1, 1, 0, c.a>>>(c.pinned, 1);  // pinned value
        copy<<<1, 1, 0, c.b>>>(c.y, c.pinned);  // pinned value
    }
    {
        Case c;
        OK(hipGraphLaunch(graph_that_fills(c), c.a));  // graph
        copy<<<1, N, 0, c.b>>>(c.y, c.x);  // graph
    }
    {
        // There are more streams than hardware queues, so some of them share one with the first.
        Case c;
        std::vector<hipStream_t> streams(8);
        for (hipStream_t &stream : streams) OK(hipStreamCreate(&stream));
        fill<<<1, N, 0, c.a>>>(c.x, 1);  // shared queue
        for (int i = 0; i < 8; i++) copy<<<1, 1, 0, streams[i]>>>(c.y + i, c.x);  // shared queue
        for (hipStream_t stream : streams) OK(hipStreamDestroy(stream));
    }
}

template <typename Between> static void ordered_by(Between between) {
    Case c;
    fill<<<1, N, 0, c.a>>>(c.x, 1);
    between(c);
    copy<<<1, N, 0, c.b>>>(c.y, c.x);
}

static void waits() {
    ordered_by([](Case &) { OK(hipDeviceSynchronize()); });
    ordered_by([](Case &c) { OK(hipStreamSynchronize(c.a)); });
    ordered_by([](Case &c) { while (hipStreamQuery(c.a) == hipErrorNotReady) {} });
    ordered_by([](Case &c) { fill<<<1, N>>>(c.z, 1); });
    ordered_by([](Case &c) { OK(hipMemcpy(c.pinned, c.z, BYTES, hipMemcpyDeviceToHost)); });
    ordered_by([](Case &c) { std::thread([&] { OK(hipStreamSynchronize(c.a)); }).join(); });
    ordered_by([](Case &c) {
        OK(hipEventRecord(c.event, c.a));
        OK(hipStreamWaitEvent(c.b, c.event, 0));
    });
    ordered_by([](Case &c) {
        OK(hipEventRecord(c.event, c.a));
        OK(hipStreamWaitEvent(c.alone, c.event, 0));
        OK(hipEventRecord(c.event, c.alone));
        OK(hipStreamWaitEvent(c.b, c.event, 0));
    });
    ordered_by([](Case &c) {
        OK(hipEventRecord(c.event, c.a));
        OK(hipEventSynchronize(c.event));
    });
    ordered_by([](Case &c) {
        OK(hipEventRecord(c.event, c.a));
        while (hipEventQuery(c.event) == hipErrorNotReady) {}
    });
    ordered_by([](Case &c) {
        int pageable[N];
        OK(hipMemcpyAsync(pageable, c.x, BYTES, hipMemcpyDeviceToHost, c.a));
    });
    ordered_by([](Case &c) {
        std::atomic<bool> done{false};
        auto finish = [](hipStream_t, hipError_t, void *done) { *static_cast<std::atomic<bool> *>(done) = true; };
        OK(hipStreamAddCallback(c.a, finish, &done, 0));
        while (!done) std::this_thread::yield();
    });
    ordered_by([](Case &c) {
        OK(hipFree(c.z));
        c.z = nullptr;
    });
}

static void right() {
    waits();
    {
        // Halves of one buffer, with a shared input and a shared counter.
        Case c;
        for (int half : {0, 1}) {
            hipStream_t stream = half ? c.a : c.alone;
            int *part = c.x + half * N / 2;
            OK(hipMemcpyAsync(part, c.pinned + half * N / 2, BYTES / 2, hipMemcpyHostToDevice, stream));
            copy<<<1, N / 2, 0, stream>>>(part, c.y);
            count<<<1, N, 0, stream>>>(c.z);
            OK(hipMemcpyAsync(c.pinned + half * N / 2, part, BYTES / 2, hipMemcpyDeviceToHost, stream));
        }
    }
    {
        // The left and the right of a matrix.
        Case c;
        OK(hipMemset2DAsync(c.x, 32, 1, 16, 8, c.a));
        OK(hipMemcpy2DAsync(c.x + 4, 32, c.y, 32, 16, 8, hipMemcpyDeviceToDevice, c.b));
    }
    {
        Case c;
        copy<<<1, N, 0, c.alone>>>(c.y, c.x);
        hipGraphExec_t graph = graph_that_fills(c);
        OK(hipStreamSynchronize(c.alone));
        OK(hipGraphLaunch(graph, c.a));
        OK(hipEventRecord(c.event, c.a));
        OK(hipStreamWaitEvent(c.b, c.event, 0));
        copy<<<1, N, 0, c.b>>>(c.y, c.x);
    }
    // With HIP 5, kernels that print in two streams never end.
    int version;
    OK(hipRuntimeGetVersion(&version));
    if (version >= 60000000) {
        Case c;
        for (int round = 0; round < 2; round++) {
            say<<<1, 1, 0, c.a>>>(c.x);
            say<<<1, 1, 0, c.b>>>(c.y);
        }
    }
    {
        // A flag in memory orders two kernels, and then a kernel and the host.
        Case c;
        publish<<<1, 1, 0, c.a>>>(c.x, c.z);
        await<<<1, 1, 0, c.b>>>(c.y, c.x, c.z);
        OK(hipDeviceSynchronize());
        publish<<<1, 1, 0, c.a>>>(c.x, c.pinned);
        while (__atomic_load_n(c.pinned, __ATOMIC_ACQUIRE) == 0) std::this_thread::yield();
        copy<<<1, 1, 0, c.b>>>(c.y, c.x);
    }
    // The pool may give the second stream the block of the first. This comes last, since HIP 5 cannot
    // destroy a stream once the pool has blocks.
    for (int round = 0; round < 2; round++) {
        hipStream_t stream;
        int *block;
        OK(hipStreamCreate(&stream));
        OK(hipMallocAsync(reinterpret_cast<void **>(&block), BYTES, stream));
        fill<<<1, N, 0, stream>>>(block, 1);
        OK(hipFreeAsync(block, stream));
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    OK(hipDeviceSynchronize());
}

// Prints what the second stream sees of a first that takes far longer.
static void unordered() {
    Case c;
    for (int round = 0; round < 20; round++) count<<<16, N, 0, c.a>>>(c.x);
    copy<<<1, 1, 0, c.b>>>(c.pinned, c.x);
    OK(hipDeviceSynchronize());
    printf("%d\n", c.pinned[0]);
}

int main(int, char **words) {
    const std::string part = words[1];
    if (part == "wrong") wrong();
    if (part == "right") right();
    if (part == "unordered") unordered();
}
