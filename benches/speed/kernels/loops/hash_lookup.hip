// Looks keys up in a table with open addressing, until it finds each or an empty slot.
// launch: --global 256 --local 64 --arg buf:i32:2048 --arg buf:u64:2048:random=1..24
// launch: --arg buf:u64:1024:random=0..24 --arg u32=1024 --arg u32=2048
#include <hip/hip_runtime.h>

extern "C" __global__ void hash_lookup(int *places, const uint64_t *keys, const uint64_t *table,
                                       unsigned slots, unsigned count) {
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += blockDim.x * gridDim.x) {
        uint64_t key = keys[i];
        unsigned slot = (key * 0x9e3779b97f4a7c15 >> 32) % slots;
        int place = -1;
        for (unsigned probes = 0; probes < slots && table[slot] != 0; probes++) {
            if (table[slot] == key) {
                place = slot;
                break;
            }
            slot = slot + 1 == slots ? 0 : slot + 1;
        }
        places[i] = place;
    }
}
