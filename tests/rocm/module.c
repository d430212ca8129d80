/* Loads a fat binary and launches `scale` from it, with nothing but HIP. */
#include <hip/hip_runtime_api.h>

#include "check.h"

int main(int count, char **words) {
    float values[4] = {1, 2, 3, 4};
    struct { hipDeviceptr_t values; float factor; } arguments = {0, 2.5f};
    size_t size = sizeof arguments;
    void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &arguments, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size, HIP_LAUNCH_PARAM_END};
    hipModule_t module;
    hipFunction_t scale;

    OK(count != 2);
    OK(hipModuleLoad(&module, words[1]));
    OK(hipModuleGetFunction(&scale, module, "scale"));
    OK(hipMalloc(&arguments.values, sizeof values));
    OK(hipMemcpyHtoD(arguments.values, values, sizeof values));
    OK(hipModuleLaunchKernel(scale, 1, 1, 1, 4, 1, 1, 0, NULL, NULL, extra));
    OK(hipMemcpyDtoH(values, arguments.values, sizeof values));
    printf("%g %g %g %g\n", values[0], values[1], values[2], values[3]);
    OK(hipModuleUnload(module));
}
