// Four things that rocBLAS's assembly relies on, for gfx90a. Each kernel leaves two words, which are printed.
// The first word of d16 is 22220000 with SRAM ECC, and 22221111 without. Every other word is 0.
#include <hip/hip_runtime.h>

#include "check.h"

typedef unsigned Resource __attribute__((ext_vector_type(4)));

__device__ Resource resource(void *base, unsigned bytes) {
    return {unsigned(size_t(base)), unsigned(size_t(base) >> 32), bytes, 0x20000};
}

// With SRAM ECC the other half becomes 0. rocBLAS then joins two halves with an OR.
__global__ void d16(unsigned *out) {
    __shared__ unsigned lds;
    unsigned value = 0x1111;
    *(volatile unsigned *)&lds = 0x2222;
    asm volatile("s_waitcnt lgkmcnt(0)\nds_read_u16_d16_hi %0, %1\ns_waitcnt lgkmcnt(0)" : "+v"(value) : "v"(0) : "memory");
    *out = value;
}

// An offset of -1 turns a lane off. Its second word must not wrap round to byte 3.
__global__ void wrap(unsigned *out) {
    asm volatile("buffer_store_dwordx2 %0, %1, %2, 0 offen"
                 :: "v"(0x5555555555555555), "v"(-1), "s"(resource(out, 0x80000000)) : "memory");
}

// The scalar offset counts in the range check.
__global__ void soffset(unsigned *out) {
    unsigned value;
    *(volatile unsigned *)(out + 4) = 7;
    asm volatile("s_waitcnt vmcnt(0)\nbuffer_load_dword %0, %1, %2, %3 offen\ns_waitcnt vmcnt(0)"
                 : "=v"(value) : "v"(0), "s"(resource(out, 16)), "s"(16) : "memory");
    *out = value;
}

// Reading LDS out of range clears a register.
__global__ void lds(unsigned *out) {
    unsigned value;
    asm volatile("ds_read_b32 %0, %1\ns_waitcnt lgkmcnt(0)" : "=v"(value) : "v"(0xf00000));
    *out = value;
}

static void show(const char *name, void (*kernel)(unsigned *)) {
    unsigned *out, seen[2];
    OK(hipMalloc(&out, 64));
    OK(hipMemset(out, 0, 64));
    kernel<<<1, 1>>>(out);
    OK(hipMemcpy(seen, out, sizeof seen, hipMemcpyDefault));
    printf("%s %x %x\n", name, seen[0], seen[1]);
}

int main() {
    show("d16", d16);
    show("wrap", wrap);
    show("soffset", soffset);
    show("lds", lds);
}
