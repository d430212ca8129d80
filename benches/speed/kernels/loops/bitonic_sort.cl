// Sorts each group's keys in local memory.
// launch: --global 256 --local 256 --arg buf:u32:256:random=0..1000000 --arg local:1024
kernel void bitonic_sort(global uint *keys, local uint *shared) {
    uint item = get_local_id(0);
    shared[item] = keys[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint run = 2; run <= get_local_size(0); run *= 2)
        for (uint distance = run / 2; distance > 0; distance /= 2) {
            uint partner = item ^ distance;
            if (partner > item) {
                uint mine = shared[item];
                uint theirs = shared[partner];
                if ((mine > theirs) == ((item & run) == 0)) {
                    shared[item] = theirs;
                    shared[partner] = mine;
                }
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    keys[get_global_id(0)] = shared[item];
}
