/* The loaded executable and libraries: which holds an address, and which defines a name. These
 * take the dynamic loader's lock, and may change errno. */
#ifndef SONDE_PROBE_CORE_MODULE_H
#define SONDE_PROBE_CORE_MODULE_H

#include <stdbool.h>
#include <stdint.h>

struct module {
    const char *path; /* as the loader has it; "" for the executable */
    uintptr_t bias;
    const uint8_t *build_id;
    uint32_t build_id_length;
};

bool module_at(uintptr_t address, struct module *module);

/* The reference of the module's live record, made on first use; 0 when there is no room. */
uint32_t module_record(const struct module *module);

/* The definition of `name` that the probe's own hides, or NULL. It is found even in a library
 * opened with RTLD_LOCAL, as Python's extensions are. */
void *module_next_symbol(const char *name);

#endif
