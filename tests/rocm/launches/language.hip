// What C++ allows in a launch from the device. Each case leaves its own number in its place.
#include <hip/hip_runtime.h>

#include <cstdio>

#include "in_header.h"

struct Pair {
    int *to, value;
};
struct Empty {};
struct Bits {
    unsigned char low : 4, high : 4;
};
struct Odd {
    char bytes[3];
};
struct Mixed {
    char small;
    int *to;
    float pair[2];
};
struct Large {
    double values[40];
};
struct alignas(64) Aligned {
    int value;
    char other;
};
struct Counted {
    int *to;
    __host__ __device__ Counted(int *to) : to(to) {}
    __host__ __device__ Counted(const Counted &other) : to(other.to) {}
};

template <class T> __global__ void add(T *to, T value) { atomicAdd(to, value); }
template <class T> __global__ void plus(T *to, const T *from, int more = 3) { *to = *from + more; }
template <class F> __global__ void apply(F function) { function(); }
template <class... T> __global__ void sum(int *to, T... values) { *to = (0 + ... + values); }
template <int N> __global__ void down(int *to) {
    atomicAdd(to, 1);
    if constexpr (N > 1) down<N - 1><<<1, 1>>>(to);
}

__global__ void over(int *to) { atomicAdd(to, 1); }
__global__ void over(int *to, int by) { atomicAdd(to, by); }
__global__ void set(int *to, int value) { *to = value; }
__global__ void converted(int *to, long wide, float real, bool flag, const void *null) { *to = wide + real + flag + !null; }
__global__ void by_reference(int &to) { to = 9; }
__global__ void of_pair(int *to, dim3 size) { *to = size.x + size.y + size.z; }
__global__ void structs(Empty, Bits bits, Empty, Odd odd, char tiny, Mixed mixed, Large large, Aligned aligned, short2 two) {
    *mixed.to = bits.high + odd.bytes[2] + tiny + mixed.small + mixed.pair[1] + large.values[39] + aligned.value + two.y;
}
__global__ void copied(Counted counted) { *counted.to = 11; }
static __global__ void count_threads(int *to) {
    extern __shared__ int counts[];
    int thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    counts[thread] = 1;
    __syncthreads();
    if (thread == 0) atomicAdd(to, counts[1023] * gridDim.y);
}

namespace inner {
struct Tag {
    int value;
};
__global__ void in_namespace(int *to, Tag tag) { *to = tag.value; }
} // namespace inner

using Kernel = void (*)(int *, int);
__device__ Kernel table[] = {set, add<int>};

__device__ void through(Kernel kernel, int *to, int value) { kernel<<<1, 1>>>(to, value); }

struct Member {
    int value;
    __device__ void launch(int *to) const { set<<<1, 1>>>(to, value); }
};

struct Base {
    __device__ virtual void launch(int *) {}
};
struct Derived : Base {
    __device__ void launch(int *to) override { set<<<1, 1>>>(to, 19); }
};
__device__ __noinline__ void call_virtual(Base &object, int *to) { object.launch(to); }

__host__ __device__ void on_either_side(int *to) { add<<<1, 1>>>(to, 10); }

// The compiler expands the macros in pragmas, long after it has expanded others.
#define JOIN(a, b) a##b
#define ALIGNMENT 1
#pragma pack(push, JOIN(ALIGN, MENT))
struct Packed {
    char first;
    int second;
};
#pragma pack(pop)
#define STEPS 4
constexpr int growing = 1;
#define growing (growing + 1)
__device__ void with_pragmas(int *to) {
#pragma unroll STEPS * growing
    for (int step = 0; step < STEPS; step++) add<<<1, 1>>>(to, int(sizeof(Packed)) + (step ? 0 : 3 + growing));
    static_assert(__builtin_LINE() == __LINE__, "no line moves");
}

extern "C" __global__ void language(int *out) {
    add<<<1, 1>>>(out + 1, 1);
    over<<<1, 1>>>(out + 2);
    over<<<1, 1>>>(out + 2, 1);
    plus<<<1, 1>>>(out + 3, out);
    down<4><<<1, 1>>>(out + 4);
    apply<<<1, 1>>>([=] { out[5] = 5; });
    auto chosen = out[0] ? add<int> : set;
    chosen<<<1, 1>>>(out + 6, 6);
    converted<<<1.0f, 1>>>(out + 7, short(2), 3, 8, 0);
    sum<<<1, 1>>>(out + 8, char(1), 2L, 5.0);
    by_reference<<<1, 1>>>(out[9]);
    Large large{};
    large.values[39] = 1;
    structs<<<1, 1>>>({}, {7, 2}, {}, {{9, 9, 1}}, 1, {1, out + 10, {9, 1}}, large, {2, 9}, make_short2(9, 1));
    copied<<<1, 1>>>(out + 11);
    count_threads<<<dim3(2, 2), dim3(16, 16, 4), 1024 * sizeof(int)>>>(out + 12);
    over<<<2, 2>>>(out + 12);
    ::inner::in_namespace<<<1, 1>>>(out + 13, inner::Tag{13});
    table[out[0]]<<<1, 1>>>(out + 14, 14);
    through(&over, out + 15, 15);
    LAUNCH_BY_MACRO(set, out + 16, 16);
    launch_in_header(out + 17);
    Member{18}.launch(out + 18);
    Derived derived;
    call_virtual(derived, out + 19);
    on_either_side(out + 20);
    on_either_side(out + 20);
    hipLaunchKernelGGL(HIP_KERNEL_NAME(add<int>), 3, 7, 0, 0, out + 21, 1);
    void (*pair)(int *, dim3) = of_pair;
    (*pair)<<<1, 1>>>(out + 22, 20);
    apply<<<1, 1>>>([=] { apply<<<1, 1>>>([=] { out[23] = 23; }); });
    auto [to, value] = Pair{out + 24, 24};
    set<<<1, 1>>>(to, value);
    with_pragmas(out + 25);
    set<<<1, 1>>>(out + 26, 17 + sizeof __func__);
}

int main() {
    constexpr int COUNT = 29;
    int *out, seen[COUNT];
    (void)hipMalloc(&out, sizeof seen);
    (void)hipMemset(out, 0, sizeof seen);
    language<<<1, 1>>>(out);
    // The host's own launches in such a source, and a lambda of the host's that launches.
    on_either_side(out + 27);
    over<<<1, 1>>>(out + 27, 17);
    apply<<<1, 1>>>([=] __device__ { set<<<1, 1>>>(out + 28, 28); });
    (void)hipMemcpy(seen, out, sizeof seen, hipMemcpyDeviceToHost);
    for (int value : seen) printf("%d ", value);
}
