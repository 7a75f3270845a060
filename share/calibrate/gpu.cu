// Microbenchmarks of one GPU for `sonde predict`. Prints a machine file's "gpu" object.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>
#include <string>

static const int trials = 5, threads = 256, chains = 8, rounds = 4096;
static int blocks;
static std::string spreads;

static void check(cudaError_t result)
{
    if (result != cudaSuccess) {
        fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(result));
        exit(1);
    }
}

// Independent chains keep the pipelines full. The result is stored only if it is a value that never
// comes, which the compiler cannot know.
template <typename T> __global__ void multiply_add(T *out, T factor)
{
    T value[chains];
    for (int c = 0; c < chains; c++)
        value[c] = (T)(threadIdx.x + c);
#pragma unroll 16
    for (int i = 0; i < rounds; i++)
        for (int c = 0; c < chains; c++)
            value[c] = value[c] * value[c] + factor;
    T sum = 0;
    for (int c = 0; c < chains; c++)
        sum += value[c];
    if (sum == factor)
        *out = sum;
}

// Each sum is used twice, so that two of them cannot become one three-way add.
__global__ void add(unsigned *out, unsigned seed)
{
    unsigned a[chains / 2], b[chains / 2], sum = 0;
    for (int c = 0; c < chains / 2; c++)
        a[c] = threadIdx.x + c, b[c] = seed + c;
#pragma unroll 16
    for (int i = 0; i < rounds; i++)
        for (int c = 0; c < chains / 2; c++)
            a[c] += b[c], b[c] += a[c];
    for (int c = 0; c < chains / 2; c++)
        sum += a[c] ^ b[c];
    if (sum == seed)
        *out = sum;
}

__global__ void load_store(unsigned *out, unsigned seed)
{
    __shared__ volatile unsigned cells[chains / 2][threads];
    unsigned value[chains / 2];
    for (int c = 0; c < chains / 2; c++)
        value[c] = seed + c;
#pragma unroll 16
    for (int i = 0; i < rounds; i++) {
        for (int c = 0; c < chains / 2; c++)
            cells[c][threadIdx.x] = value[c];
        for (int c = 0; c < chains / 2; c++)
            value[c] = cells[c][threadIdx.x];
    }
    if (value[0] + value[1] + value[2] + value[3] == seed)
        *out = seed;
}

// The loads skip the first-level cache, so that a small array is served by the second.
template <bool reads, bool writes> __global__ void stream(uint4 *data, size_t count, int passes)
{
    uint4 value = {1, 2, 3, 4};
    unsigned sum = 0;
    for (int pass = 0; pass < passes; pass++) {
        for (size_t i = blockIdx.x * threads + threadIdx.x; i < count; i += gridDim.x * threads) {
            if (reads) {
                asm volatile("ld.global.cg.v4.u32 {%0, %1, %2, %3}, [%4];"
                             : "=r"(value.x), "=r"(value.y), "=r"(value.z), "=r"(value.w)
                             : "l"(__cvta_generic_to_global(data + i)));
                sum += value.x ^ value.y ^ value.z ^ value.w;
            }
            if (writes)
                data[i] = make_uint4(value.y, value.z, value.w, value.x);
        }
    }
    if (sum == 0x5ad5ad5a)
        data->x = sum;
}

__global__ void nothing()
{
}

struct timing {
    double best, spread; // seconds; and how much slower the median trial was, as a fraction
};

template <typename Trial> static timing best_of(Trial trial)
{
    double seconds[trials];
    trial();
    for (double &each : seconds)
        each = trial();
    std::sort(seconds, seconds + trials);
    return {seconds[0], seconds[trials / 2] / seconds[0] - 1};
}

template <typename Work> static timing on_gpu(int times, Work work)
{
    cudaEvent_t start, end;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));
    return best_of([&] {
        float milliseconds;
        check(cudaEventRecord(start));
        for (int i = 0; i < times; i++)
            work();
        check(cudaGetLastError());
        check(cudaEventRecord(end));
        check(cudaEventSynchronize(end));
        check(cudaEventElapsedTime(&milliseconds, start, end));
        return milliseconds / 1e3 / times;
    });
}

template <typename Work> static timing on_host(int times, Work work)
{
    return best_of([&] {
        check(cudaDeviceSynchronize());
        auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < times; i++)
            work();
        std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
        return taken.count() / times;
    });
}

static void print(const char *key, double value, double spread)
{
    printf("  \"%s\": %.6g,\n", key, value);
    spreads +=
        (spreads.empty() ? "\"" : ", \"") + std::string(key) + "\": " + std::to_string(spread);
}

static void print_rate(const char *key, double amount, timing time)
{
    print(key, amount / time.best, time.spread);
}

static void measure_arithmetic(void *out)
{
    double each = (double)blocks * threads * chains * rounds;
    print_rate("fp32_per_second", 2 * each,
               on_gpu(4, [=] { multiply_add<<<blocks, threads>>>((float *)out, -0.3f); }));
    print_rate("fp64_per_second", 2 * each,
               on_gpu(2, [=] { multiply_add<<<blocks, threads>>>((double *)out, -0.3); }));
    print_rate("integer_multiply_add_per_second", 2 * each,
               on_gpu(4, [=] { multiply_add<<<blocks, threads>>>((unsigned *)out, 7u); }));
    print_rate("integer_add_per_second", each,
               on_gpu(4, [=] { add<<<blocks, threads>>>((unsigned *)out, 7u); }));
    print_rate("load_store_per_second", each,
               on_gpu(2, [=] { load_store<<<blocks, threads>>>((unsigned *)out, 7u); }));
}

// DRAM's speed is the mean of reading, writing, and both.
static void measure_memory(uint4 *data, size_t bytes, size_t l2_bytes)
{
    size_t count = bytes / sizeof *data, cached = l2_bytes / 4 / sizeof *data;
    timing reading = on_gpu(4, [=] { stream<true, false><<<blocks, threads>>>(data, count, 1); });
    timing writing = on_gpu(4, [=] { stream<false, true><<<blocks, threads>>>(data, count, 1); });
    timing both = on_gpu(4, [=] { stream<true, true><<<blocks, threads>>>(data, count, 1); });
    print("dram_bytes_per_second",
          bytes * (1 / reading.best + 1 / writing.best + 2 / both.best) / 3,
          std::max({reading.spread, writing.spread, both.spread}));
    const int passes = 256;
    print_rate("l2_bytes_per_second", (double)cached * sizeof *data * passes,
               on_gpu(2, [=] { stream<true, false><<<blocks, threads>>>(data, cached, passes); }));
}

// In a graph, kernels follow each other without waiting for the host to launch them.
static void measure_launches()
{
    const int count = 500;
    cudaStream_t queue;
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    check(cudaStreamCreate(&queue));
    check(cudaStreamBeginCapture(queue, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < count; i++)
        nothing<<<1, 32, 0, queue>>>();
    check(cudaStreamEndCapture(queue, &graph));
    check(cudaGraphInstantiateWithFlags(&ready, graph, 0));
    timing empty = on_gpu(4, [=] { check(cudaGraphLaunch(ready, 0)); });
    print("empty_kernel_seconds", empty.best / count, empty.spread);
    timing launch = on_host(count, [] { nothing<<<1, 32>>>(); });
    print("launch_seconds", launch.best, launch.spread);
}

static void measure_copies(void *device, size_t bytes)
{
    void *host;
    check(cudaMallocHost(&host, bytes));
    print_rate("to_device_bytes_per_second", bytes, on_gpu(2, [=] {
                   check(cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice));
               }));
    print_rate("to_host_bytes_per_second", bytes, on_gpu(2, [=] {
                   check(cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost));
               }));
    timing small =
        on_host(200, [=] { check(cudaMemcpy(host, device, 8, cudaMemcpyDeviceToHost)); });
    print("copy_latency_seconds", small.best, small.spread);
}

int main()
{
    cudaDeviceProp gpu;
    size_t free_bytes, all_bytes;
    void *data;
    check(cudaGetDeviceProperties(&gpu, 0));
    check(cudaMemGetInfo(&free_bytes, &all_bytes));
    size_t bytes = std::min<size_t>(free_bytes / 2, size_t(2) << 30) / 4096 * 4096;
    check(cudaMalloc(&data, bytes));
    check(cudaMemset(data, 0, bytes));
    blocks = gpu.multiProcessorCount * 32;

    printf("{\n  \"name\": \"%s\",\n", gpu.name);
    measure_arithmetic(data);
    measure_memory((uint4 *)data, bytes, gpu.l2CacheSize);
    measure_launches();
    measure_copies(data, std::min<size_t>(bytes, 256 << 20));
    printf("  \"spread\": {%s}\n}\n", spreads.c_str());
}
