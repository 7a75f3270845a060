/* What test programs can ask of the stand-in for the CUDA driver. */
#ifndef SONDE_TESTS_NVIDIA_CUDA_H
#define SONDE_TESTS_NVIDIA_CUDA_H

#include <stdint.h>

/* Loads the injected module, as the driver does, and takes the first visible device. */
void stand_in_start(void);
void stand_in_kernel(const char *name, uint64_t ns);
void stand_in_copy(int direction, uint64_t bytes, uint64_t ns);
void stand_in_synchronise(uint32_t which, uint64_t ns);

/* Moves data over NVLink to a GPU, numbered as NVML does. */
void stand_in_transfer(int to, uint64_t kib);

#endif
