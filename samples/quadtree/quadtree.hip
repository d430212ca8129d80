// Sorts points into a quadtree. A block splits one square, and launches a block for each quarter that is still too full.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

constexpr int POINTS = 50000, MOST_IN_LEAF = 32, DEEPEST = 16, THREADS = 64;

struct Square {
    float2 centre;
    float half;
    int depth;

    __host__ __device__ int quarter_of(float2 point) const { return (point.x >= centre.x) + 2 * (point.y >= centre.y); }

    __host__ __device__ Square quarter(int index) const {
        float step = half / 2;
        return {{centre.x + (index & 1 ? step : -step), centre.y + (index & 2 ? step : -step)}, step, depth + 1};
    }

    __host__ __device__ bool is_leaf(int count) const { return count <= MOST_IN_LEAF || depth == DEEPEST; }
};

struct Census {
    int leaves, depth, refused;
};

// Leaves the points in `points`, a quarter after another. `spare` is as long.
__global__ void split(Square square, float2 *points, float2 *spare, int count, Census *census) {
    __shared__ int counts[4], next[4];
    int thread = threadIdx.x;
    if (thread < 4) counts[thread] = 0;
    __syncthreads();
    for (int index = thread; index < count; index += THREADS) {
        spare[index] = points[index];
        atomicAdd(&counts[square.quarter_of(points[index])], 1);
    }
    __syncthreads();
    int start = 0;
    if (thread < 4) {
        for (int earlier = 0; earlier < thread; earlier++) start += counts[earlier];
        next[thread] = start;
    }
    __syncthreads();
    for (int index = thread; index < count; index += THREADS) {
        points[atomicAdd(&next[square.quarter_of(spare[index])], 1)] = spare[index];
    }
    __syncthreads();
    if (thread >= 4) return;

    Square quarter = square.quarter(thread);
    if (quarter.is_leaf(counts[thread])) {
        atomicAdd(&census->leaves, 1);
        atomicMax(&census->depth, quarter.depth);
        return;
    }
    // The quarters share no points, so they need not wait for each other.
    split<<<1, THREADS, 0, hipStreamFireAndForget>>>(quarter, points + start, spare + start, counts[thread], census);
    if (hipGetLastError() != hipSuccess) atomicAdd(&census->refused, 1);
}

// Counts the leaves on the CPU, and says whether the points are in the tree's order.
bool walk(Square square, const float2 *first, const float2 *end, Census &census) {
    if (square.is_leaf(end - first)) {
        census.leaves++;
        census.depth = std::max(census.depth, square.depth);
        return true;
    }
    for (int index = 0; index < 4; index++) {
        const float2 *last = std::find_if(first, end, [&](float2 point) { return square.quarter_of(point) != index; });
        if (!walk(square.quarter(index), first, last, census)) return false;
        first = last;
    }
    return first == end;
}

void check(hipError_t error) {
    if (error == hipSuccess) return;
    fprintf(stderr, "%s\n", hipGetErrorString(error));
    exit(1);
}

int main() {
    std::mt19937 random(1);
    auto coordinate = [&] { return float(random() % 4096) * float(random() % 4096) / (4096 * 4096); };
    std::vector<float2> points(POINTS);
    for (float2 &point : points) point = {coordinate(), coordinate()};

    size_t bytes = POINTS * sizeof(float2);
    float2 *sorted, *spare;
    Census *counted, on_device{}, on_cpu{};
    check(hipMalloc(&sorted, bytes));
    check(hipMalloc(&spare, bytes));
    check(hipMalloc(&counted, sizeof(Census)));
    check(hipMemcpy(sorted, points.data(), bytes, hipMemcpyHostToDevice));
    check(hipMemset(counted, 0, sizeof(Census)));

    Square all{{0.5f, 0.5f}, 0.5f, 0};
    split<<<1, THREADS>>>(all, sorted, spare, POINTS, counted);
    check(hipGetLastError());
    // A launch ends only with all its descendants, so these copies see the whole tree.
    check(hipMemcpy(points.data(), sorted, bytes, hipMemcpyDeviceToHost));
    check(hipMemcpy(&on_device, counted, sizeof(Census), hipMemcpyDeviceToHost));

    bool is_same = walk(all, points.data(), points.data() + POINTS, on_cpu) && on_device.refused == 0 &&
                   on_device.leaves == on_cpu.leaves && on_device.depth == on_cpu.depth;
    printf("%d points in %d leaves, %d deep: the CPU's tree is %s\n", POINTS, on_device.leaves, on_device.depth,
           is_same ? "the same" : "different");
    return !is_same;
}
