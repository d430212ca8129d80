// Makes the mistake that its argument names, or none.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <string>

#include "check.h"

__global__ void add(int *sums, const int *terms) {
    sums[threadIdx.x] += terms[threadIdx.x];
}

int main(int, char **words) {
    const std::string mistake = words[1];
    int *sums, *terms, host[100] = {};
    OK(hipMalloc(&sums, sizeof host));
    OK(hipMalloc(&terms, sizeof host));
    OK(hipMemcpy(host, sums, sizeof host, hipMemcpyDeviceToHost));
    OK(hipMemset(terms, 1, sizeof host));
    if (mistake != "unwritten") OK(hipMemcpy(sums, host, sizeof host, hipMemcpyHostToDevice));
    if (mistake == "freed") OK(hipFree(terms));
    for (int round = 0; round < 3; round++) {
        add<<<mistake == "race" ? 2 : 1, mistake == "bounds" ? 101 : 100>>>(sums, mistake == "host" ? host : terms);
    }
    OK(hipDeviceSynchronize());
    puts("done");
}
