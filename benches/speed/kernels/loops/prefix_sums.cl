// Blelloch's exclusive scan of each group's numbers, up a tree and down again.
// launch: --global 256 --local 128 --arg buf:u32:512 --arg buf:u32:512:random=0..100 --arg local:1024
kernel void prefix_sums(global uint *out, global const uint *in, local uint *tree) {
    uint item = get_local_id(0);
    uint count = 2 * get_local_size(0);
    size_t first = 2 * get_global_id(0);
    tree[2 * item] = in[first];
    tree[2 * item + 1] = in[first + 1];
    uint stride = 1;
    for (uint active = count / 2; active > 0; active /= 2, stride *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < active)
            tree[stride * (2 * item + 2) - 1] += tree[stride * (2 * item + 1) - 1];
    }
    if (item == 0)
        tree[count - 1] = 0;
    for (uint active = 1; active < count; active *= 2) {
        stride /= 2;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < active) {
            uint left = stride * (2 * item + 1) - 1;
            uint right = left + stride;
            uint carried = tree[left];
            tree[left] = tree[right];
            tree[right] += carried;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[first] = tree[2 * item];
    out[first + 1] = tree[2 * item + 1];
}
