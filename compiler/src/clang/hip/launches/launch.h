// The device's side of launching, in place of <hip/hip_runtime_api.h>. The layouts are those of
// common/formats/src/launch_list.rs, and lower.rs calls the functions with C's linkage.
#pragma clang system_header
#include_next <hip/hip_runtime_api.h>

#ifndef WAVEKIT_LAUNCH_H
#define WAVEKIT_LAUNCH_H

// The numbers are CUDA's.
#define hipStreamTailLaunch ((hipStream_t)3)
#define hipStreamFireAndForget ((hipStream_t)4)
#define hipLimitDevRuntimeSyncDepth ((hipLimit_t)3)
#define hipLimitDevRuntimePendingLaunchCount ((hipLimit_t)4)
#define hipErrorLaunchMaxDepthExceeded ((hipError_t)65)
#define hipErrorLaunchPendingCountExceeded ((hipError_t)69)

// The lowering adds calls with no line, which may not lead into functions that have lines.
#define WAVEKIT_DEVICE __attribute__((device, nodebug))
#define WAVEKIT_BOTH __attribute__((host, device, nodebug))
// Weak, so that each source has them although none calls them yet.
#define WAVEKIT_ENTRY extern "C" WAVEKIT_DEVICE __attribute__((weak))
// clang overloads by target, so these stand beside the host's functions of the same names.
#define WAVEKIT_API static inline WAVEKIT_DEVICE

#if HIP_VERSION_MAJOR < 6
// Early releases of HIP 5 lack it. Our library has it for all.
extern "C" hipError_t hipDeviceSetLimit(hipLimit_t limit, size_t value);
#endif

extern "C++" {
namespace __wavekit {

#ifndef __HIP_DEVICE_COMPILE__
extern "C" __attribute__((visibility("default"))) void WAVEKIT_LINK_MARKER();
__attribute__((used, retain)) static void (*const link_marker)() = WAVEKIT_LINK_MARKER;
#endif

// The parameter of our lambdas. Lambdas are numbered by their parameters, so the user's keep their names.
struct Hidden {};

template <class Result, class Lambda, class... Arguments> struct Call {
    WAVEKIT_BOTH static Result now(const Lambda &lambda) { return lambda(Hidden(), Arguments()...); }
    static constexpr Result (*hidden)(const Lambda &) = now;
};

template <class Lambda> WAVEKIT_BOTH inline void hide(const Lambda &launch) { Call<void, Lambda>::hidden(launch); }

// A lambda that names a kernel is given one of these, to take a function that stands alone or one overload.
struct Alone {
    template <class Function> WAVEKIT_BOTH static Function &take(Function &function) { return function; }
};
template <class Function> struct Overload {
    WAVEKIT_BOTH static Function &take(Function &function) { return function; }
};

template <class Name> struct Overloads {
    Name name;
    template <class Function> WAVEKIT_BOTH operator Function *() const {
        return &Call<Function &, Name, Overload<Function>>::hidden(name);
    }
    WAVEKIT_BOTH Overloads operator&() const { return *this; }
};

template <class Name> WAVEKIT_BOTH inline auto kernel(Name name) -> decltype(name(Hidden(), Alone())) {
    return Call<decltype(name(Hidden(), Alone())), Name, Alone>::hidden(name);
}
template <class Name, class... Second> WAVEKIT_BOTH inline Overloads<Name> kernel(Name name, Second...) {
    return {name};
}

using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;

struct List {
    u64 used, capacity, handles;
    u32 limit, lds_size;
    u32 device;
};

struct Parent {
    u32 launches, number;
};

enum class Kind : u32 { End, Launch, RecordEvent, WaitForEvent };

struct alignas(16) Record {
    Kind kind;
    u32 size, parent, lds;
    u64 stream, subject;
    u32 grid[3];
    u16 block[3], thread;
    u32 group[3];
};

constexpr u64 RECORDS_AT = 8256;
constexpr u64 LAST_BUILT_IN_STREAM = 4;
// Set in the handles that the device makes, and in no address of the host's.
constexpr u64 OF_DEVICE = 1ull << 63;
constexpr u32 LARGEST_GROUP = 1024;
// Of the hidden arguments for the default queue and the completion action, in words of 8 bytes.
constexpr int LIST_AT = WAVEKIT_CODE_OBJECT_VERSION >= 5 ? 13 : 4, PARENT_AT = LIST_AT + 1;

WAVEKIT_DEVICE inline u64 hidden_argument(int index) {
    return ((const __attribute__((address_space(4))) u64 *)__builtin_amdgcn_implicitarg_ptr())[index];
}

WAVEKIT_ENTRY List *__wavekit_list() {
    // Without our runtime no child would ever run.
    if (!hidden_argument(LIST_AT)) __builtin_trap();
    return (List *)hidden_argument(LIST_AT);
}

WAVEKIT_DEVICE inline Parent *parent() { return (Parent *)hidden_argument(PARENT_AT); }

WAVEKIT_DEVICE inline u32 thread_in_block() {
    u32 row = __builtin_amdgcn_workitem_id_z() * __builtin_amdgcn_workgroup_size_y() + __builtin_amdgcn_workitem_id_y();
    return row * __builtin_amdgcn_workgroup_size_x() + __builtin_amdgcn_workitem_id_x();
}

// Each thread has its own. Where nothing reads them, the optimiser drops them all.
WAVEKIT_ENTRY u16 *__wavekit_errors() {
    static __attribute__((shared)) u16 errors[LARGEST_GROUP];
    return errors;
}

WAVEKIT_DEVICE inline hipError_t fail(hipError_t error) {
    __wavekit_errors()[thread_in_block()] = error;
    return error;
}

// A kernel that can reach the second of these begins with the first.
WAVEKIT_ENTRY void __wavekit_clear_error() { fail(hipSuccess); }
WAVEKIT_ENTRY hipError_t __wavekit_last_error() { return (hipError_t)__wavekit_errors()[thread_in_block()]; }

WAVEKIT_ENTRY void __wavekit_refuse_kernel() { fail(hipErrorInvalidDeviceFunction); }

WAVEKIT_ENTRY u32 __wavekit_is_local(const void *pointer) {
    auto flat = (const __attribute__((address_space(0))) void *)pointer;
    return __builtin_amdgcn_is_private(flat) || __builtin_amdgcn_is_shared(flat);
}

WAVEKIT_DEVICE inline bool is_handle(const void *handle) { return (u64)handle & OF_DEVICE; }
WAVEKIT_DEVICE inline bool is_stream(hipStream_t stream) { return (u64)stream <= LAST_BUILT_IN_STREAM || is_handle(stream); }

template <class Handle> WAVEKIT_DEVICE inline hipError_t create(Handle *handle) {
    if (!handle) return fail(hipErrorInvalidValue);
    *handle = (Handle)(OF_DEVICE | __atomic_fetch_add(&__wavekit_list()->handles, 1, __ATOMIC_RELAXED));
    return hipSuccess;
}

// The host reads the list once the kernel has ended, so a record needs no fence.
WAVEKIT_DEVICE inline Record *add(Kind kind, hipStream_t stream, const void *subject, u32 argument_bytes) {
    List *list = __wavekit_list();
    u32 size = sizeof(Record) + ((argument_bytes + alignof(Record) - 1) & -alignof(Record));
    u64 start = __atomic_fetch_add(&list->used, size, __ATOMIC_RELAXED);
    Record *record = (Record *)((char *)list + RECORDS_AT + start);
    if (start + size > list->capacity) {
        if (start < list->capacity) record->kind = Kind::End;
        fail(hipErrorLaunchPendingCountExceeded);
        return nullptr;
    }
    *record = {kind, size, parent()->number, 0, (u64)stream, (u64)subject, {}, {}, (u16)thread_in_block(),
               {__builtin_amdgcn_workgroup_id_x(), __builtin_amdgcn_workgroup_id_y(), __builtin_amdgcn_workgroup_id_z()}};
    return record;
}

// Returns the room for the kernel's arguments, or null after an error. A descriptor begins with its kernel's LDS.
WAVEKIT_ENTRY void *__wavekit_launch(const u32 *descriptor, u32 largest_group, u32 argument_bytes, u32 has_local_pointer,
                                     u32 x, u32 y, u32 z, u32 width, u32 height, u32 depth, u64 lds, hipStream_t stream) {
    List *list = __wavekit_list();
    // A packet counts work-items in 32 bits.
    bool is_too_large = ((u64)x * width | (u64)y * height | (u64)z * depth) >> 32;
    bool is_group = width - 1 < LARGEST_GROUP && height - 1 < LARGEST_GROUP && depth - 1 < LARGEST_GROUP;
    hipError_t error = hipSuccess;
    if (!x || !y || !z || is_too_large || !is_group || width * height * depth > largest_group) {
        error = hipErrorInvalidConfiguration;
    } else if (has_local_pointer || lds > list->lds_size - *descriptor) {
        error = hipErrorInvalidValue;
    } else if (!is_stream(stream)) {
        error = hipErrorInvalidHandle;
    } else if (__atomic_fetch_add(&parent()->launches, 1, __ATOMIC_RELAXED) >= list->limit) {
        error = hipErrorLaunchPendingCountExceeded;
    }
    if (error != hipSuccess) {
        fail(error);
        return nullptr;
    }
    Record *record = add(Kind::Launch, stream, descriptor, argument_bytes);
    if (!record) return nullptr;
    record->lds = lds;
    record->grid[0] = x, record->grid[1] = y, record->grid[2] = z;
    record->block[0] = width, record->block[1] = height, record->block[2] = depth;
    return record + 1;
}

WAVEKIT_DEVICE inline hipError_t use_event(Kind kind, hipEvent_t event, hipStream_t stream) {
    if (stream == hipStreamTailLaunch || stream == hipStreamFireAndForget) return fail(hipErrorInvalidValue);
    if (!is_handle(event) || !is_stream(stream)) return fail(hipErrorInvalidHandle);
    return add(kind, stream, event, 0) ? hipSuccess : hipErrorLaunchPendingCountExceeded;
}

// Rows of bytes to copy, or to fill if there is no source.
struct Transfer {
    char *to;
    const char *from;
    u64 to_pitch, from_pitch, width, height;
    unsigned char value;
};

constexpr u32 TRANSFER_GROUP = 256, MOST_TRANSFER_GROUPS = 1024;

// These are templates so that only a source that uses them has them.
template <class Word> __attribute__((global, nodebug)) void transfer_kernel(Transfer job, u32 threads) {
    u64 words = job.width / sizeof(Word);
    u64 first = __builtin_amdgcn_workgroup_id_x() * TRANSFER_GROUP + __builtin_amdgcn_workitem_id_x();
    for (u64 index = first; index < words * job.height; index += threads) {
        u64 row = job.height == 1 ? 0 : index / words, column = index - row * words;
        Word word = job.from ? ((const Word *)(job.from + row * job.from_pitch))[column] : (Word)(job.value * 0x01010101u);
        ((Word *)(job.to + row * job.to_pitch))[column] = word;
    }
}

template <class Word, class Byte = unsigned char> WAVEKIT_DEVICE hipError_t transfer(const Transfer &job, hipStream_t stream) {
    if (!job.width || !job.height) return hipSuccess;
    bool overlaps = job.width > job.to_pitch || (job.from && job.width > job.from_pitch);
    if (!job.to || overlaps || __wavekit_is_local(job.to) || __wavekit_is_local(job.from)) return fail(hipErrorInvalidValue);
    u64 wanted = job.width * job.height / (sizeof(Word) * TRANSFER_GROUP) + 1;
    u32 groups = wanted < MOST_TRANSFER_GROUPS ? wanted : MOST_TRANSFER_GROUPS;

    hipError_t earlier = __wavekit_last_error();
    __wavekit_clear_error();
    if (((u64)job.to | (u64)job.from | job.to_pitch | job.from_pitch | job.width) % sizeof(Word) == 0) {
        transfer_kernel<Word><<<groups, TRANSFER_GROUP, 0, stream>>>(job, groups * TRANSFER_GROUP);
    } else {
        transfer_kernel<Byte><<<groups, TRANSFER_GROUP, 0, stream>>>(job, groups * TRANSFER_GROUP);
    }
    hipError_t error = __wavekit_last_error();
    if (error == hipSuccess) fail(earlier);
    return error;
}

} // namespace __wavekit

WAVEKIT_API hipError_t hipPeekAtLastError() { return __wavekit::__wavekit_last_error(); }

WAVEKIT_API hipError_t hipGetLastError() {
    hipError_t error = __wavekit::__wavekit_last_error();
    __wavekit::__wavekit_clear_error();
    return error;
}

#define WAVEKIT_ERRORS(X)                                                                                              \
    X(hipSuccess, "no error")                                                                                          \
    X(hipErrorInvalidValue, "invalid argument")                                                                        \
    X(hipErrorOutOfMemory, "out of memory")                                                                            \
    X(hipErrorInvalidConfiguration, "invalid configuration argument")                                                  \
    X(hipErrorInvalidMemcpyDirection, "invalid copy direction for memcpy")                                             \
    X(hipErrorLaunchPendingCountExceeded, "too many launches are pending")                                             \
    X(hipErrorInvalidDeviceFunction, "invalid device function")                                                        \
    X(hipErrorUnsupportedLimit, "limit is not supported on this architecture")                                         \
    X(hipErrorInvalidHandle, "invalid resource handle")
#define WAVEKIT_NAME(name, text) if (error == name) return #name;
#define WAVEKIT_TEXT(name, text) if (error == name) return text;

WAVEKIT_API const char *hipGetErrorName(hipError_t error) { WAVEKIT_ERRORS(WAVEKIT_NAME) return "hipErrorUnknown"; }
WAVEKIT_API const char *hipGetErrorString(hipError_t error) { WAVEKIT_ERRORS(WAVEKIT_TEXT) return "unknown error"; }

WAVEKIT_API hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags) {
    return flags == hipStreamNonBlocking ? __wavekit::create(stream) : __wavekit::fail(hipErrorInvalidValue);
}

WAVEKIT_API hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags) {
    return flags == hipEventDisableTiming ? __wavekit::create(event) : __wavekit::fail(hipErrorInvalidValue);
}

// A handle is only a number, so there is nothing to free.
WAVEKIT_API hipError_t hipStreamDestroy(hipStream_t stream) {
    return __wavekit::is_handle(stream) ? hipSuccess : __wavekit::fail(hipErrorInvalidHandle);
}

WAVEKIT_API hipError_t hipEventDestroy(hipEvent_t event) {
    return __wavekit::is_handle(event) ? hipSuccess : __wavekit::fail(hipErrorInvalidHandle);
}

WAVEKIT_API hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream = nullptr) {
    return __wavekit::use_event(__wavekit::Kind::RecordEvent, event, stream);
}

WAVEKIT_API hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags = 0) {
    return flags ? __wavekit::fail(hipErrorInvalidValue) : __wavekit::use_event(__wavekit::Kind::WaitForEvent, event, stream);
}

template <class Word = unsigned>
WAVEKIT_API hipError_t hipMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                                        size_t height, hipMemcpyKind kind, hipStream_t stream = nullptr) {
    if (kind != hipMemcpyDeviceToDevice && kind != hipMemcpyDefault) return __wavekit::fail(hipErrorInvalidMemcpyDirection);
    if (!from && width && height) return __wavekit::fail(hipErrorInvalidValue);
    return __wavekit::transfer<Word>({(char *)to, (const char *)from, to_pitch, from_pitch, width, height, 0}, stream);
}

template <class Word = unsigned>
WAVEKIT_API hipError_t hipMemcpyAsync(void *to, const void *from, size_t size, hipMemcpyKind kind, hipStream_t stream = nullptr) {
    return hipMemcpy2DAsync<Word>(to, size, from, size, size, 1, kind, stream);
}

template <class Word = unsigned>
WAVEKIT_API hipError_t hipMemset2DAsync(void *to, size_t pitch, int value, size_t width, size_t height, hipStream_t stream = nullptr) {
    return __wavekit::transfer<Word>({(char *)to, nullptr, pitch, 0, width, height, (unsigned char)value}, stream);
}

template <class Word = unsigned>
WAVEKIT_API hipError_t hipMemsetAsync(void *to, int value, size_t size, hipStream_t stream = nullptr) {
    return hipMemset2DAsync<Word>(to, size, value, size, 1, stream);
}

WAVEKIT_API hipError_t hipMalloc(void **pointer, size_t size) {
    if (!pointer) return __wavekit::fail(hipErrorInvalidValue);
    *pointer = size ? malloc(size) : nullptr;
    return *pointer || !size ? hipSuccess : __wavekit::fail(hipErrorOutOfMemory);
}

template <class Element> WAVEKIT_API hipError_t hipMalloc(Element **pointer, size_t size) { return hipMalloc((void **)pointer, size); }

WAVEKIT_API hipError_t hipFree(void *pointer) {
    free(pointer);
    return hipSuccess;
}

WAVEKIT_API hipError_t hipGetDevice(int *device) {
    *device = __wavekit::__wavekit_list()->device;
    return hipSuccess;
}

WAVEKIT_API hipError_t hipDeviceGetLimit(size_t *value, hipLimit_t limit) {
    if (limit != hipLimitDevRuntimePendingLaunchCount) return __wavekit::fail(hipErrorUnsupportedLimit);
    *value = __wavekit::__wavekit_list()->limit;
    return hipSuccess;
}
}
#endif
