// Each kernel has a mistake if BUG is 1, and is its corrected twin if BUG is 0. The comment before it has the words that
// its report must hold, and `// here` marks the lines that the report must name. All are launched as 4 groups of 128,
// with 512 words in `out` and `in`, and as many in `fresh`, which is unwritten.
#define KERNEL(name) kernel void name(global int *out, global int *in, global int *fresh)
#define ID ((int)get_global_id(0))
#define ITEM ((int)get_local_id(0))
#define GROUP ((int)get_group_id(0))
#define ATOMIC(pointer) ((volatile atomic_int *)(pointer))

// bounds: write of 4 bytes | byte 2048 of argument 0 (`out`), a buffer of 2048 bytes | (127, 0, 0) of work-group (3, 0, 0)
KERNEL(past_the_end) {
    out[ID + BUG] = ID; // here
}

// bounds: read of 1 byte | byte 2048 of argument 1 (`in`)
KERNEL(one_byte_past) {
    out[ID] = ((global char *)in)[4 * ID + 3 + BUG]; // here
}

// bounds: read of 4 bytes | byte -4 of argument 1 (`in`) | the launch stops here
KERNEL(before_the_start) {
    out[ID] = in[ID - BUG]; // here
}

// bounds: | argument 1 (`in`)
KERNEL(uniform_pair_past_the_end) {
    int last = get_global_size(0) - 2 + BUG;
    out[ID] = in[last] * in[last + 1]; // here
}

constant int primes[5] = {2, 3, 5, 7, 11};

// bounds: read of 4 bytes | byte 20 of `primes`, a variable of 20 bytes
KERNEL(past_a_constant) {
    out[ID] = primes[ID % (5 + BUG)]; // here
}

// bounds: write of 4 bytes to read-only memory | `primes`
KERNEL(write_to_a_constant) {
    global int *volatile target = BUG ? (global int *)(ulong)primes : out;
    if (ID == 0)
        target[1] = 4; // here
}

// bounds: write of 4 bytes that is not within the work-group's LDS | byte 400 of the group's 400 bytes
KERNEL(past_lds) {
    local int tile[100];
    if (ITEM < 100 + BUG)
        tile[ITEM] = ITEM; // here
    barrier(CLK_LOCAL_MEM_FENCE);
    out[ID] = tile[ITEM / 2];
}

// bounds: read of 4 bytes that is not within the work-group's LDS | byte 2048 of the group's 512 bytes
KERNEL(well_past_lds) {
    local int tile[128];
    tile[ITEM] = ITEM;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[ID] = tile[ITEM + in[ID] + 512 * BUG]; // here
}

// bounds: a value from past the end | byte 12 of the group's 14 bytes
KERNEL(widened_load_from_lds) {
    volatile local short halves[7] __attribute__((aligned(8)));
    if (ITEM < 7)
        halves[ITEM] = ITEM;
    barrier(CLK_LOCAL_MEM_FENCE);
    int2 words = ((volatile local int2 *)halves)[ITEM % 2];
    out[ID] = words.x + (BUG ? words.y : words.y & 0xffff); // here
}

// bounds: write | private
KERNEL(past_private_memory) {
    volatile int stack[40];
    stack[in[ID] + 39 + 2000 * BUG] = 1; // here
    out[ID] = stack[39];
}

// race: | in LDS | another wave
KERNEL(missing_barrier) {
    local int tile[128];
    tile[ITEM] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    tile[ITEM] = ID; // here
    if (!BUG) barrier(CLK_LOCAL_MEM_FENCE);
    out[ID] = tile[127 - ITEM]; // here
}

// race: | in LDS | atomic update
KERNEL(read_during_atomics) {
    local int sum;
    if (ITEM == 0) sum = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&sum, ID); // here
    if (!BUG) barrier(CLK_LOCAL_MEM_FENCE);
    out[ID] = *(volatile local int *)&sum; // here
}

// race: atomic update of 4 bytes in LDS races with a write by another wave
KERNEL(zeroed_without_a_barrier) {
    local int count;
    if (ITEM == 0) count = 0; // here
    if (!BUG) barrier(CLK_LOCAL_MEM_FENCE);
    out[ID] = atomic_inc(&count); // here
}

// race: write of 4 bytes in global memory races with an update by another lane
KERNEL(lanes_share_a_counter) {
    out[ID >> BUG]++; // here
}

// race: write of 4 bytes in global memory races with a write of a different value by another lane
KERNEL(lanes_write_one_place) {
    out[ID / 2] = BUG ? ID : ID / 2; // here
}

// race: write of 4 bytes in global memory races with a write by another work-group | byte 0 of argument 0 (`out`)
KERNEL(groups_write_one_place) {
    if (ITEM == 0)
        out[BUG ? 0 : GROUP] = GROUP + 1; // here
    in[0] = 7;
}

// race: | in global memory | by another work-group
KERNEL(neighbour_in_another_group) {
    int next = (BUG ? out : in)[(ID + 128) % 512]; // here
    out[ID] = next + 1; // here
}

// race: write of 1 byte in global memory
KERNEL(bytes_of_one_word) {
    if (ITEM == 0)
        ((global char *)out)[GROUP >> BUG] = GROUP + 1; // here
}

// race: read of 4 bytes in global memory races with a write by another work-group
KERNEL(last_group_without_acquire) {
    if (ITEM != 0) return;
    in[1 + GROUP] = ID; // here
    if (atomic_fetch_add_explicit(ATOMIC(in), 1, BUG ? memory_order_release : memory_order_acq_rel, memory_scope_device) == 3)
        out[0] = in[2 + in[9]]; // here
}

// race: read of 4 bytes in global memory races with a write by another work-group
KERNEL(flag_without_release) {
    if (ID == 0) {
        in[1] = 42; // here
        atomic_store_explicit(ATOMIC(in), 1, BUG ? memory_order_relaxed : memory_order_release, memory_scope_device);
    } else if (ID == 128) {
        while (!atomic_load_explicit(ATOMIC(in), memory_order_acquire, memory_scope_device)) {}
        out[0] = in[1 + ITEM]; // here
    }
}

// race: | in global memory
KERNEL(one_group_skips_the_lock) {
    if (ITEM != 0) return;
    bool locks = !BUG || GROUP != 2;
    while (locks && atomic_exchange_explicit(ATOMIC(in), 1, memory_order_acquire, memory_scope_device)) {}
    out[ITEM] += 1; // here
    if (locks) atomic_store_explicit(ATOMIC(in), 0, memory_order_release, memory_scope_device);
}

// race: | in LDS
KERNEL(flag_in_lds) {
    local int data, flag;
    if (ITEM == 0) flag = data = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (ITEM == 64) {
        if (!BUG) data = ID;
        atomic_store_explicit((local atomic_int *)&flag, 1, memory_order_release, memory_scope_work_group);
        if (BUG) data = ID; // here
    } else if (ITEM == 0) {
        while (!atomic_load_explicit((local atomic_int *)&flag, memory_order_acquire, memory_scope_work_group)) {}
        out[GROUP] = data; // here
    }
}

// uninit: a value from LDS that was never written reaches global memory | byte 508 of the group's
KERNEL(unwritten_lds_is_stored) {
    local int tile[128];
    if (ITEM < 128 - BUG) tile[ITEM] = ID;
    barrier(CLK_LOCAL_MEM_FENCE);
    int value = tile[127 - ITEM]; // here
    out[ID] = value; // here
}

// uninit: a value from private memory that was never written reaches a branch
KERNEL(unwritten_private_decides) {
    volatile int stack[8];
    for (int i = BUG; i < 8; i++) stack[i] = i;
    if (stack[ID % 8] == 1234) // here
        out[ID] = 1;
}

// uninit: a value from device memory that was never written reaches an address | argument 2 (`fresh`)
KERNEL(unwritten_index) {
    if (!BUG) fresh[ID] = ID;
    int index = ((volatile global int *)fresh)[ID]; // here
    out[ID] = in[index & 255]; // here
}

// uninit: a value from device memory that was never written reaches global memory
KERNEL(counter_never_cleared) {
    atomic_inc(BUG ? fresh : out); // here
}

typedef struct { char tag; long value; short last; } Padded;

// uninit: a value from LDS that was never written reaches global memory
KERNEL(struct_with_padding) {
    local Padded shared[2];
    if (ITEM < 2) {
        shared[ITEM].tag = 1;
        shared[ITEM].value = ID;
        if (!BUG) shared[ITEM].last = 2;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (ITEM < 2)
        out[2 * GROUP + ITEM] = shared[1 - ITEM].last * 3; // here
}

// uninit: a value from LDS that was never written reaches global memory
KERNEL(unused_bits_are_masked) {
    local int words[128];
    ((local short *)words)[2 * ITEM] = ID;
    barrier(CLK_LOCAL_MEM_FENCE);
    int word = ((volatile local int *)words)[127 - ITEM]; // here
    out[ID] = (word & (0xffff + BUG * 0x10000)) + (in[ID] ? word : 1); // here
}

// barrier: only 64 of the group's 128 work-items reach this barrier
KERNEL(half_have_left) {
    if (BUG && ITEM >= 64) return;
    barrier(CLK_LOCAL_MEM_FENCE); // here
    out[ID] = 1;
}

// barrier: only 127 of the group's 128 | (5, 0, 0)
KERNEL(one_goes_around) {
    if (!BUG || ITEM != 5)
        barrier(CLK_LOCAL_MEM_FENCE); // here
    out[ID] = 1;
}

// Silent either way: a copy carries the padding along.
kernel void copy_padding(global Padded *out, global int *in, global int *fresh) {
    local Padded shared[8];
    Padded own[2];
    for (int i = 0; i < 2; i++) own[i].tag = own[i].value = own[i].last = ID + i;
    if (ITEM < 8) shared[ITEM] = own[in[ID]];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (ITEM < 8) out[8 * GROUP + ITEM] = shared[7 - ITEM];
}
