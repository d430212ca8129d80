// Sorts, scans and reduces with rocPRIM, and compares each result with the standard library's.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <numeric>
#include <random>
#include <vector>

#include <hip/hip_runtime.h>
#include <rocprim/device/device_merge_sort.hpp>
#include <rocprim/device/device_radix_sort.hpp>
#include <rocprim/device/device_reduce.hpp>
#include <rocprim/device/device_scan.hpp>

static void check(hipError_t status) {
    if (status == hipSuccess) return;
    std::fprintf(stderr, "%s\n", hipGetErrorString(status));
    std::exit(1);
}

template <class T> struct OnDevice {
    T *data;
    size_t count;

    explicit OnDevice(const std::vector<T> &values) : count(values.size()) {
        check(hipMalloc(&data, count * sizeof(T)));
        check(hipMemcpy(data, values.data(), count * sizeof(T), hipMemcpyHostToDevice));
    }

    std::vector<T> read() const {
        std::vector<T> values(count);
        check(hipMemcpy(values.data(), data, count * sizeof(T), hipMemcpyDeviceToHost));
        return values;
    }
};

// The first call of an algorithm only says how much room it needs.
template <class Algorithm> static void run(Algorithm algorithm) {
    size_t bytes = 0;
    check(algorithm(nullptr, bytes));
    OnDevice<char> room{std::vector<char>(bytes)};
    check(algorithm(room.data, bytes));
}

template <class T> static std::vector<T> random_values(size_t count, unsigned long long mask) {
    std::mt19937_64 random(count);
    std::vector<T> values(count);
    for (T &value : values) value = T(random() & mask);
    return values;
}

static void report(const char *name, bool is_right) {
    std::printf("%s: %s\n", name, is_right ? "right" : "WRONG");
}

// rocPRIM sorts in one block, by merging or by digits, according to the count.
static void radix_sort(const char *name, size_t count) {
    auto keys = random_values<unsigned>(count, ~0ull);
    OnDevice<unsigned> in(keys), out(keys);
    run([&](void *room, size_t &bytes) { return rocprim::radix_sort_keys(room, bytes, in.data, out.data, count); });
    std::sort(keys.begin(), keys.end());
    report(name, out.read() == keys);
}

static void merge_sort_pairs(size_t count) {
    auto keys = random_values<float>(count, 0xfff);
    std::vector<int> places(count);
    std::iota(places.begin(), places.end(), 0);
    OnDevice<float> in(keys), out(keys);
    OnDevice<int> values(places), sorted(places);
    run([&](void *room, size_t &bytes) {
        return rocprim::merge_sort(room, bytes, in.data, out.data, values.data, sorted.data, count);
    });
    std::stable_sort(places.begin(), places.end(), [&](int a, int b) { return keys[a] < keys[b]; });
    report("merge sort of pairs", sorted.read() == places);
}

template <class T> static void scan(const char *name, size_t count) {
    auto values = random_values<T>(count, 0xff);
    OnDevice<T> in(values), out(values);
    run([&](void *room, size_t &bytes) { return rocprim::inclusive_scan(room, bytes, in.data, out.data, count); });
    std::partial_sum(values.begin(), values.end(), values.begin());
    report(name, out.read() == values);
}

template <class T> static void reduce(const char *name, size_t count) {
    auto values = random_values<T>(count, 0xff);
    OnDevice<T> in(values), out({T(0)});
    run([&](void *room, size_t &bytes) { return rocprim::reduce(room, bytes, in.data, out.data, count); });
    report(name, out.read()[0] == std::accumulate(values.begin(), values.end(), T(0)));
}

int main() {
    radix_sort("radix sort of a block", 1000);
    radix_sort("radix sort of many blocks", 20000);
    radix_sort("radix sort by digits", 1100000);
    merge_sort_pairs(10000);
    scan<int>("scan of ints", 50000);
    scan<double>("scan of doubles", 50000);
    reduce<float>("sum of floats", 50000);
    reduce<long long>("sum of longs", 50000);
}
