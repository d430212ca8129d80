// The first place in a sorted array that is not below each key.
// launch: --global 128 --local 64 --arg buf:u32:1000 --arg buf:i32:1000:random=0..20000
// launch: --arg buf:i32:5000:rising=0..9 --arg u32=5000 --arg u32=1000
kernel void binary_search(global uint *places, global const int *keys, global const int *sorted,
                          uint length, uint count) {
    for (uint i = get_global_id(0); i < count; i += get_global_size(0)) {
        int key = keys[i];
        uint low = 0;
        uint high = length;
        while (low < high) {
            uint middle = low + (high - low) / 2;
            if (sorted[middle] < key)
                low = middle + 1;
            else
                high = middle;
        }
        places[i] = low;
    }
}
