/* Lets a program that was built with AddressSanitizer start with the probe preloaded. */
#include "probe/core/probe.h"

/* The shared runtime ends the program unless it is the first library, for fear that an earlier one
 * replaces malloc. The probe does not, and passes on all that it wraps. ASAN_OPTIONS adds to these
 * defaults. The runtime calls this before any constructor has run. */
PROBE_EXPORT const char *asan_defaults(void) __asm__("__asan_default_options");

const char *asan_defaults(void)
{
    return "verify_asan_link_order=0";
}
