/* For a hot loop's helpers, which their callers' constants make much shorter. */
#ifndef SONDE_BASE_INLINE_H
#define SONDE_BASE_INLINE_H

#define ALWAYS_INLINE static inline __attribute__((always_inline))

#endif
