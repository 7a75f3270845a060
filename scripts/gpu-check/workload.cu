// Runs kernels of 100 us and some copies, and prints what CUDA's own events say of them as JSON.
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>

static const int launches = 20000, copies = 8;
static const size_t copy_bytes = 64 << 20;

static void check(cudaError_t result)
{
    if (result != cudaSuccess) {
        fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(result));
        exit(1);
    }
}

__global__ void spin(long long cycles)
{
    for (long long start = clock64(); clock64() - start < cycles;)
        continue;
}

template <typename Work> static double seconds_of(int times, Work work)
{
    cudaEvent_t start, end;
    float milliseconds;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));
    check(cudaEventRecord(start));
    for (int i = 0; i < times; i++)
        work();
    check(cudaEventRecord(end));
    check(cudaEventSynchronize(end));
    check(cudaEventElapsedTime(&milliseconds, start, end));
    return milliseconds / 1e3;
}

// Warms the GPU up and finds its clock, under another name than the measured kernel's.
__global__ void calibrate(long long cycles)
{
    for (long long start = clock64(); clock64() - start < cycles;)
        continue;
}

int main()
{
    const long long trial = 200000000;
    void *host, *device;
    check(cudaMallocHost(&host, copy_bytes));
    check(cudaMalloc(&device, copy_bytes));
    seconds_of(3, [] { calibrate<<<1, 32>>>(trial); });
    long long cycles = trial * 100e-6 / seconds_of(1, [] { calibrate<<<1, 32>>>(trial); });

    double kernels = seconds_of(launches, [=] { spin<<<1, 32>>>(cycles); });
    double in = seconds_of(
        copies, [=] { check(cudaMemcpyAsync(device, host, copy_bytes, cudaMemcpyHostToDevice)); });
    seconds_of(1, [=] { check(cudaMemcpy(host, device, copy_bytes, cudaMemcpyDeviceToHost)); });
    printf("{\"launches\": %d, \"kernel_seconds\": %.9f, \"to_device_bytes\": %zu, "
           "\"to_device_seconds\": %.9f, \"to_host_bytes\": %zu}\n",
           launches, kernels, copies * copy_bytes, in, copy_bytes);
}
