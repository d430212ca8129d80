// Rounds of SplitMix64's mixing function: 64-bit products and shifts, which a GPU builds from 32-bit ones.
kernel void hash(global ulong *hashes, global const ulong *keys, int rounds) {
    size_t id = get_global_id(0);
    ulong h = keys[id];
    for (int round = 0; round < rounds; round++) {
        h += 0x9e3779b97f4a7c15ul;
        h = (h ^ h >> 30) * 0xbf58476d1ce4e5b9ul;
        h = (h ^ h >> 27) * 0x94d049bb133111ebul;
        h ^= h >> 31;
    }
    hashes[id] = h;
}
