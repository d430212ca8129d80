#include <stdio.h>
#include <stdlib.h>

/* Ends the program unless the call gives 0, which is success in HIP and its libraries. */
#define OK(call)                                                       \
    do {                                                               \
        int status = (call);                                           \
        if (status != 0) {                                             \
            fprintf(stderr, "%s gave %d\n", #call, status);            \
            exit(3);                                                   \
        }                                                              \
    } while (0)
