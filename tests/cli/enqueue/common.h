// These need no device library, so that the tests can also be built with ours alone.
#define QUEUE get_default_queue()
#define ONE ndrange_1D(1)
#define NO_WAIT CLK_ENQUEUE_FLAGS_NO_WAIT

int add(global int *counter, int value) { return __atomic_fetch_add(counter, value, __ATOMIC_RELAXED); }

void meet(void) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

// Appends a digit, so that the number shows the order in which kernels ran.
void step(global int *log, int digit) { *log = *log * 10 + digit; }
