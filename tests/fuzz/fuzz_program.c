/* A program's file, as the agent reads it to name and unwind addresses; and linkers' names. */
#include "harness.h"

#include "agent/binary.h"
#include "agent/demangle.h"
#include "agent/sampler/code_file.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

enum {
    STEP_BYTES = 7
};

/* C++ names are the C++ runtime's to read. */
static void read_name(const char *name)
{
    if (name && strncmp(name, "_Z", 2) != 0)
        free(demangle(name));
}

static bool run(char *text, size_t length)
{
    if (strncmp(text, ELFMAG, SELFMAG) != 0) {
        for (const char *line; (line = strsep(&text, "\n"));)
            read_name(line);
        return true;
    }
    struct code_file *code = code_file_open("input", true);
    struct binary *binary = binary_open("input", NULL, 0, NULL);
    bool named = !SONDE_HAVE_DW;
    for (uint64_t offset = 0; code && binary && offset < length; offset += STEP_BYTES) {
        uint64_t address = code_file_address(code, offset), start;
        code_file_function_start(code, address);
        code_file_frame_rule(code, address);
        read_name(binary_function(binary, address, &start).function);
        named |= binary_find(binary, address).line > 0;
    }
    binary_close(binary);
    code_file_close(code);
    return named;
}

const struct fuzz_target fuzz_program = {"program", run};
