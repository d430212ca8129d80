// A little of all that differs between generations: LDS, barriers, scratch, calls, indexed registers and atomics.
__attribute__((noinline)) uint walk(private uint *table, uint steps) {
    uint at = steps;
    for (uint step = 0; step < steps % 7; step++)
        at = table[at % 40] + step;
    return at;
}

kernel void mixed(global uint *out, global const uint *in) {
    local uint ring[96];
    uint item = get_local_id(0) + 24 * (get_local_id(1) + 2 * get_local_id(2));
    uint group = get_group_id(0) + 2 * (get_group_id(1) + 2 * get_group_id(2));
    uint id = 96 * group + item, x = in[id];
    ring[item] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint y = ring[(item + 37) % 96], table[40];
    for (uint index = 0; index < 40; index++)
        table[index] = x * index ^ y;
    uint8 row = (uint8)(x, y, x + 1, y + 2, x + 3, y + 4, x + 5, y + 6);
    global uint *mine = out + 1 + 6 * id;
    mine[0] = walk(table, y);
    mine[1] = row[x % 8] + row[group];
    mine[2] = ((ulong)x * x + y) / (y | 1);
    mine[3] = (double)x / (double)(y | 1) * 1000.0;
    mine[4] = (ushort)((ushort)x * (y >> 16)) + (char)y;
    mine[5] = as_uint(fma((float)in[group], 0.25f, (float)group));
    if (x % 3)
        atomic_add(out, x);
}
