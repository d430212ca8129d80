// Locks, flags and counters, within a block and across the grid.
#include <hip/hip_runtime.h>

// run: --global 512 --local 64 --arg buf:i32:1 --arg buf:i32:1
// prints: 8
extern "C" __global__ void spin_lock_for_each_block(int *total, int *lock) {
    if (threadIdx.x != 0) return;
    while (atomicCAS(lock, 0, 1) != 0) {}
    __threadfence();
    *total += 1;
    __threadfence();
    atomicExch(lock, 0);
}

// run: --global 128 --local 64 --arg buf:i32:1 --arg buf:i32:1
// prints: 128
extern "C" __global__ void spin_lock_for_each_thread(volatile int *total, int *lock) {
    for (int left = 1; __any(left);) {
        if (left && atomicCAS(lock, 0, 1) == 0) {
            __threadfence();
            *total += 1;
            __threadfence();
            atomicExch(lock, 0);
            left = 0;
        }
    }
}

// run: --global 256 --local 256 --arg buf:i32:1
// prints: 4
extern "C" __global__ void lock_in_shared_memory(int *out) {
    __shared__ int lock, total;
    if (threadIdx.x == 0) lock = total = 0;
    __syncthreads();
    if (threadIdx.x % 64 == 0) {
        while (atomicCAS(&lock, 0, 1) != 0) {}
        __threadfence_block();
        total += 1;
        __threadfence_block();
        atomicExch(&lock, 0);
    }
    __syncthreads();
    if (threadIdx.x == 0) *out = total;
}

// run: --global 384 --local 64 --arg buf:i32:1 --arg buf:u32:2
// prints: 15
extern "C" __global__ void ticket_lock(int *total, unsigned *tickets) {
    if (threadIdx.x != 0) return;
    unsigned mine = atomicAdd(&tickets[0], 1);
    while (__hip_atomic_load(&tickets[1], __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT) != mine) {}
    *total += blockIdx.x;
    __hip_atomic_store(&tickets[1], mine + 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
}

// run: --global 512 --local 128 --arg buf:i32:1 --arg buf:i32:4:unwritten --arg buf:u32:1
// prints: 512
extern "C" __global__ void last_block_reduction(int *total, int *partial, unsigned *done) {
    __shared__ int sum;
    __shared__ bool is_last;
    if (threadIdx.x == 0) sum = 0;
    __syncthreads();
    atomicAdd(&sum, 1);
    __syncthreads();
    if (threadIdx.x == 0) {
        partial[blockIdx.x] = sum;
        __threadfence();
        is_last = atomicAdd(done, 1) == gridDim.x - 1;
        __threadfence();
    }
    __syncthreads();
    if (is_last && threadIdx.x < gridDim.x) atomicAdd(total, partial[threadIdx.x]);
    if (is_last && threadIdx.x == 0) *done = 0;
}

// run: --global 384 --local 64 --arg buf:u32:6 --arg buf:u64:6 --arg buf:u32:1
// prints: 0 64 128 192 256 320
extern "C" __global__ void look_back_scan(unsigned *prefixes, unsigned long long *states, unsigned *next) {
    constexpr unsigned long long PARTIAL = 1ull << 32, COMPLETE = 2ull << 32;
    if (threadIdx.x != 0) return;
    int tile = atomicAdd(next, 1);
    unsigned own = blockDim.x, before = 0;
    atomicExch(&states[tile], PARTIAL | own);
    for (int earlier = tile - 1; earlier >= 0; earlier--) {
        unsigned long long state;
        do state = __hip_atomic_load(&states[earlier], __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
        while (state == 0);
        before += unsigned(state);
        if (state >= COMPLETE) break;
    }
    atomicExch(&states[tile], COMPLETE | (before + own));
    prefixes[tile] = before;
}

// run: --global 256 --local 64 --arg buf:i32:4 --arg buf:i32:4 --arg buf:i32:1
// prints: 64 128 192 256
extern "C" __global__ void chained_scan_with_volatile_flags(volatile int *sums, volatile int *ready, int *next) {
    if (threadIdx.x != 0) return;
    int tile = atomicAdd(next, 1), before = 0;
    if (tile > 0) {
        while (!ready[tile - 1]) {}
        __threadfence();
        before = sums[tile - 1];
    }
    sums[tile] = before + blockDim.x;
    __threadfence();
    ready[tile] = 1;
}

// run: --global 128 --local 64 --arg buf:i32:128 --arg buf:i32:128:unwritten --arg buf:u32:1 --threads 2
extern "C" __global__ void barrier_across_the_grid(int *out, int *staged, unsigned *arrived) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    staged[i] = i;
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) {
        atomicAdd(arrived, 1);
        while (atomicAdd(arrived, 0) < gridDim.x) {}
    }
    __syncthreads();
    __threadfence();
    out[i] = staged[127 - i];
}

// run: --global 256 --local 64 --arg buf:f32:1
// prints: 255
extern "C" __global__ void maximum_by_compare_and_swap(float *best) {
    float mine = blockIdx.x * blockDim.x + threadIdx.x;
    int *bits = reinterpret_cast<int *>(best);
    int old = *bits, assumed;
    do {
        assumed = old;
        old = atomicCAS(bits, assumed, __float_as_int(fmaxf(mine, __int_as_float(assumed))));
    } while (old != assumed);
}

// run: --global 256 --local 64 --arg buf:f64:1
// prints: 128
extern "C" __global__ void sum_of_doubles(double *sum) {
    atomicAdd(sum, 0.5);
}

// run: --global 256 --local 64 --arg buf:i32:1 --arg buf:i32:86:unwritten
// prints: 86
extern "C" __global__ void append_to_a_list(int *length, int *list) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i % 3 == 0) list[atomicAdd(length, 1)] = i;
}

// run: --global 128 --local 64 --arg buf:i32:1 --arg buf:i32:64 --arg buf:i32:64:unwritten
// prints: 40
extern "C" __global__ void hash_table_insertion(int *distinct, int *keys, int *values) {
    int key = 1 + (blockIdx.x * blockDim.x + threadIdx.x) % 40;
    for (int slot = key * 24 % 64;; slot = (slot + 1) % 64) {
        int old = atomicCAS(&keys[slot], 0, key);
        if (old == 0) {
            values[slot] = threadIdx.x;
            atomicAdd(distinct, 1);
        }
        if (old == 0 || old == key) break;
    }
}

// run: --global 256 --local 128 --arg buf:i32:1280:unwritten --arg buf:i32:1 --arg i32=10
extern "C" __global__ void blocks_take_work_from_a_queue(int *out, int *next, int tiles) {
    __shared__ int tile;
    while (true) {
        if (threadIdx.x == 0) tile = atomicAdd(next, 1);
        __syncthreads();
        int mine = tile;
        __syncthreads();
        if (mine >= tiles) return;
        out[mine * blockDim.x + threadIdx.x] = mine;
    }
}

// run: --global 64 --local 64 --arg buf:i32:1 --arg i32=8 --check leaks
// prints: 448
extern "C" __global__ void scratch_from_the_heap(int *total, int n) {
    int *scratch = new int[n];
    for (int i = 0; i < n; i++) scratch[i] = i;
    atomicAdd(total, scratch[n - 1]);
    delete[] scratch;
}
