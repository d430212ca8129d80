// Sorts, scans and sums a million keys, or as many as its argument says, with rocPRIM, and compares with the standard library.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>
#include <rocprim/device/device_radix_sort.hpp>
#include <rocprim/device/device_reduce.hpp>
#include <rocprim/device/device_scan.hpp>
#include <vector>

#include "check.h"

// rocPRIM is called twice: first to learn how much room it needs.
template <class Call> static std::vector<unsigned> run(Call call, const unsigned *out, size_t count) {
    std::vector<unsigned> result(count);
    size_t size;
    void *room;
    OK(call(nullptr, size));
    OK(hipMalloc(&room, size));
    OK(call(room, size));
    OK(hipMemcpy(result.data(), out, count * sizeof(unsigned), hipMemcpyDeviceToHost));
    return result;
}

int main(int, char **words) {
    const size_t count = words[1] && *words[1] ? atoi(words[1]) : 1000000;
    std::vector<unsigned> keys(count), sums(count);
    std::generate(keys.begin(), keys.end(), std::mt19937(1));
    unsigned *in, *out;
    OK(hipMalloc(&in, count * sizeof(unsigned)));
    OK(hipMalloc(&out, count * sizeof(unsigned)));
    OK(hipMemcpy(in, keys.data(), count * sizeof(unsigned), hipMemcpyHostToDevice));
    std::partial_sum(keys.begin(), keys.end(), sums.begin());
    std::sort(keys.begin(), keys.end());

    auto sort = [&](void *room, size_t &size) { return rocprim::radix_sort_keys(room, size, in, out, count); };
    auto scan = [&](void *room, size_t &size) { return rocprim::inclusive_scan(room, size, in, out, count); };
    auto reduce = [&](void *room, size_t &size) { return rocprim::reduce(room, size, in, out, count); };
    printf("sort %s\n", run(sort, out, count) == keys ? "right" : "wrong");
    printf("scan %s\n", run(scan, out, count) == sums ? "right" : "wrong");
    printf("reduce %s\n", run(reduce, out, 1)[0] == sums.back() ? "right" : "wrong");
}
