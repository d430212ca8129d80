// As much of HIP's runtime as rocPRIM's host code calls. Each request goes to rocprim.rs, through
// the socket that is this program's standard input, as 64-bit words and strings of bytes.
#include <cstdint>
#include <cstdlib>
#include <map>
#include <string>

#include <hip/hip_runtime_api.h>
#include <sys/socket.h>
#include <unistd.h>

namespace {

// In the order of `Request` in rocprim.rs.
enum Request : uint64_t { WAVE_SIZE, ALLOCATE, WRITE, READ, LAUNCH };

struct Configuration {
    dim3 groups;
    dim3 group_size;
    size_t shared_bytes;
    hipStream_t stream;
} pushed;

// Kernels are registered before main, when a global map might not exist yet.
std::map<const void *, std::string> &kernel_names() {
    static std::map<const void *, std::string> names;
    return names;
}

void put(uint64_t word) {
    if (send(STDIN_FILENO, &word, sizeof word, 0) != sizeof word) std::abort();
}

void put(const void *bytes, size_t size) {
    put(size);
    if (send(STDIN_FILENO, bytes, size, 0) != ssize_t(size)) std::abort();
}

void get(void *bytes, size_t size) {
    if (size != 0 && recv(STDIN_FILENO, bytes, size, MSG_WAITALL) != ssize_t(size)) std::abort();
}

uint64_t get() {
    uint64_t word;
    get(&word, sizeof word);
    return word;
}

} // namespace

extern "C" {

void **__hipRegisterFatBinary(const void *) { return nullptr; }

void __hipUnregisterFatBinary(void **) {}

void __hipRegisterFunction(void **, const void *function, char *, const char *name, unsigned, void *,
                           void *, void *, void *, int *) {
    kernel_names()[function] = name;
}

hipError_t __hipPushCallConfiguration(dim3 groups, dim3 group_size, size_t shared_bytes, hipStream_t stream) {
    pushed = {groups, group_size, shared_bytes, stream};
    return hipSuccess;
}

hipError_t __hipPopCallConfiguration(dim3 *groups, dim3 *group_size, size_t *shared_bytes, hipStream_t *stream) {
    *groups = pushed.groups;
    *group_size = pushed.group_size;
    *shared_bytes = pushed.shared_bytes;
    *stream = pushed.stream;
    return hipSuccess;
}

// A failed request ends the program, and a launch has ended before the next request is answered.
hipError_t hipGetLastError() { return hipSuccess; }

hipError_t hipStreamSynchronize(hipStream_t) { return hipSuccess; }

const char *hipGetErrorString(hipError_t) { return "a call to HIP failed"; }

hipError_t hipGetDevice(int *device) {
    *device = 0;
    return hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int) {
    *properties = {};
    put(WAVE_SIZE);
    properties->warpSize = get();
    return hipSuccess;
}

hipError_t hipMalloc(void **pointer, size_t size) {
    put(ALLOCATE);
    put(size);
    *pointer = reinterpret_cast<void *>(get());
    return hipSuccess;
}

hipError_t hipMemcpy(void *to, const void *from, size_t size, hipMemcpyKind kind) {
    switch (kind) {
    case hipMemcpyHostToDevice:
        put(WRITE);
        put(reinterpret_cast<uint64_t>(to));
        put(from, size);
        return hipSuccess;
    case hipMemcpyDeviceToHost:
        put(READ);
        put(reinterpret_cast<uint64_t>(from));
        put(size);
        get(to, size);
        return hipSuccess;
    default:
        return hipErrorNotSupported;
    }
}

hipError_t hipLaunchKernel(const void *function, dim3 groups, dim3 group_size, void **arguments,
                           size_t shared_bytes, hipStream_t) {
    const std::string &name = kernel_names().at(function);
    put(LAUNCH);
    put(name.data(), name.size());
    for (uint32_t extent : {groups.x, groups.y, groups.z, group_size.x, group_size.y, group_size.z})
        put(extent);
    put(shared_bytes);
    // Only the kernel's metadata says how many arguments there are, and how large.
    uint64_t count = get();
    for (uint64_t index = 0; index < count; index++)
        put(arguments[index], get());
    return hipSuccess;
}

} // extern "C"
