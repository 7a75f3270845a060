/* What sampling needs of an ELF file: its addresses, where functions start, and how to unwind. */
#ifndef SONDE_AGENT_SAMPLER_CODE_FILE_H
#define SONDE_AGENT_SAMPLER_CODE_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Offsets count from the frame's top, which is the caller's stack pointer. */
struct frame_rule {
    bool known;
    bool from_frame_pointer; /* the top is `size` above that, and not above the stack pointer */
    int64_t size;
    int64_t return_address; /* 0: still in the link register */
    int64_t frame_pointer;  /* 0: unchanged */
};

struct code_file;

/* Reads all that it needs at once, so the file may change afterwards. NULL on failure. */
struct code_file *code_file_open(const char *path, bool for_unwinding);
struct code_file *code_file_open_vdso(void);
void code_file_close(struct code_file *file);

const uint8_t *code_file_build_id(const struct code_file *file, size_t *length);

/* The address, as addr2line takes it, of an offset in the file. */
uint64_t code_file_address(const struct code_file *file, uint64_t offset);

/* From the unwinding index, which stripping leaves in place; 0 if there is none. */
uint64_t code_file_function_start(const struct code_file *file, uint64_t address);

/* NULL if there is no plain rule. Valid until the next call. */
const struct frame_rule *code_file_frame_rule(struct code_file *file, uint64_t address);

#endif
