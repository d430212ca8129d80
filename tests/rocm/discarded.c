/* Launches `scale` over one work-item too many, from a code object whose bytes are gone once it is loaded. */
#include <hip/hip_runtime_api.h>
#include <string.h>

#include "check.h"

static char image[1 << 16];

int main(int count, char **words) {
    struct { hipDeviceptr_t values; float factor; } arguments = {0, 2.5f};
    size_t size = sizeof arguments;
    void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &arguments, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size, HIP_LAUNCH_PARAM_END};
    hipModule_t module;
    hipFunction_t scale;

    OK(count != 2 || !fread(image, 1, sizeof image, fopen(words[1], "rb")));
    OK(hipModuleLoadData(&module, image));
    OK(hipModuleGetFunction(&scale, module, "scale"));
    memset(image, 0, sizeof image);
    OK(hipMalloc(&arguments.values, 4 * sizeof(float)));
    OK(hipMemset(arguments.values, 0, 4 * sizeof(float)));
    OK(hipModuleLaunchKernel(scale, 1, 1, 1, 5, 1, 1, 0, NULL, NULL, extra));
    OK(hipDeviceSynchronize());
}
