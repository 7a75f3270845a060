/* Hash functions, safe in the probe. Their values are stored in runs, so they never change. */
#ifndef SONDE_BASE_HASH_H
#define SONDE_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

/* A bijection that spreads every input bit over the result (the SplitMix64 finaliser). */
static inline uint64_t hash_mix(uint64_t x)
{
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL;
    return x ^ (x >> 31);
}

static inline uint64_t hash_combine(uint64_t seed, uint64_t value)
{
    return hash_mix(hash_mix(seed + 0x9e3779b97f4a7c15ULL) ^ value);
}

/* 64-bit FNV-1a. */
static inline uint64_t hash_bytes(const void *data, size_t length)
{
    const unsigned char *bytes = data;
    uint64_t hash = 0xcbf29ce484222325ULL;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ bytes[i]) * 0x100000001b3ULL;
    return hash;
}

static inline uint64_t hash_text(const char *text)
{
    return hash_bytes(text, __builtin_strlen(text));
}

#endif
