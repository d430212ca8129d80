// Prints the start of two of rocRAND's sequences, and counts where they differ from its host-side engines.
#include <hip/hip_runtime.h>
#include <rocrand/rocrand.h>
#define FQUALIFIERS inline __host__ __device__
#include <rocrand/rocrand_kernel.h>

#include <vector>

#include "check.h"

static std::vector<unsigned> generate(rocrand_rng_type type, unsigned long long seed, size_t count) {
    std::vector<unsigned> numbers(count);
    rocrand_generator generator;
    unsigned *device;
    OK(hipMalloc(&device, count * sizeof(unsigned)));
    OK(rocrand_create_generator(&generator, type));
    OK(rocrand_set_seed(generator, seed));
    OK(rocrand_generate(generator, device, count));
    OK(hipMemcpy(numbers.data(), device, count * sizeof(unsigned), hipMemcpyDeviceToHost));
    OK(rocrand_destroy_generator(generator));
    return numbers;
}

int main() {
    const size_t count = 10000;
    int wrong = 0;
    auto numbers = generate(ROCRAND_RNG_PSEUDO_PHILOX4_32_10, 0, count);
    rocrand_state_philox4x32_10 philox(0, 0, 0);
    for (unsigned number : numbers) wrong += number != rocrand(&philox);
    printf("philox %08x %08x %08x %08x, wrong %d\n", numbers[0], numbers[1], numbers[2], numbers[3], wrong);

    // Each work-item has an engine with a subsequence of its own.
    wrong = 0;
    numbers = generate(ROCRAND_RNG_PSEUDO_MRG32K3A, 12345, count);
    for (size_t index = 0; index < count; index++) {
        rocrand_state_mrg32k3a mrg(12345, index, 0);
        wrong += numbers[index] != rocrand(&mrg);
    }
    printf("mrg32k3a wrong %d\n", wrong);
}
