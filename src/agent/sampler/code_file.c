/* Program headers and unwinding tables, through libelf and libdw. */
#include "agent/sampler/code_file.h"

#include "base/index.h"
#include "base/memory.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

#if SONDE_HAVE_DW
#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>
#endif

enum {
    LONGEST_BUILD_ID = 32
};

struct code_file {
    VEC(Elf64_Phdr) loads;
    VEC(uint64_t) starts; /* ascending */
    uint8_t build_id[LONGEST_BUILD_ID];
    size_t build_id_length;

    struct Elf *elf; /* kept only for unwinding */
    struct Dwarf_CFI_s *frames;
    char *memory;
    struct index addresses;
    VEC(struct frame_rule) rules; /* as `addresses` numbers them */
};

#if SONDE_HAVE_DW
#if defined(__aarch64__)
enum {
    FRAME_POINTER = 29,
    STACK_POINTER = 31
};
#else
enum {
    FRAME_POINTER = 6,
    STACK_POINTER = 7
};
#endif

/* .eh_frame_hdr, in the one encoding that linkers write: a count, then pairs of 32-bit offsets. */
static void read_starts(struct code_file *file, const GElf_Phdr *part)
{
    static const uint8_t usual[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                    DW_EH_PE_datarel | DW_EH_PE_sdata4};
    enum {
        HEADER_BYTES = 12,
        PAIR_BYTES = 8
    };
    const Elf_Data *data =
        elf_getdata_rawchunk(file->elf, (int64_t)part->p_offset, part->p_filesz, ELF_T_BYTE);
    if (!data || data->d_size < HEADER_BYTES || memcmp(data->d_buf, usual, sizeof usual) != 0)
        return;
    const char *bytes = data->d_buf;
    uint32_t count;
    memcpy(&count, bytes + HEADER_BYTES - sizeof count, sizeof count);
    for (size_t i = 0; i < count && HEADER_BYTES + (i + 1) * PAIR_BYTES <= data->d_size; i++) {
        int32_t offset;
        memcpy(&offset, bytes + HEADER_BYTES + i * PAIR_BYTES, sizeof offset);
        VEC_PUSH(&file->starts, part->p_vaddr + (uint64_t)(int64_t)offset);
    }
}

static struct code_file *read_file(Elf *elf, bool for_unwinding)
{
    if (!elf || elf_kind(elf) != ELF_K_ELF) {
        elf_end(elf);
        return NULL;
    }
    struct code_file *file = xcalloc(1, sizeof *file);
    file->elf = elf;
    GElf_Phdr part;
    for (int i = 0; gelf_getphdr(elf, i, &part); i++) {
        if (part.p_type == PT_LOAD)
            VEC_PUSH(&file->loads, part);
        else if (part.p_type == PT_GNU_EH_FRAME)
            read_starts(file, &part);
    }
    const void *id;
    ssize_t length = dwelf_elf_gnu_build_id(elf, &id);
    if (length > 0 && length <= LONGEST_BUILD_ID) {
        file->build_id_length = (size_t)length;
        memcpy(file->build_id, id, (size_t)length);
    }
    file->frames = for_unwinding ? dwarf_getcfi_elf(elf) : NULL;
    if (file->frames) {
        elf_cntl(elf, ELF_C_FDDONE);
    } else {
        elf_end(elf);
        file->elf = NULL;
    }
    return file;
}

struct code_file *code_file_open(const char *path, bool for_unwinding)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return NULL;
    elf_version(EV_CURRENT);
    struct code_file *file = read_file(elf_begin(fd, ELF_C_READ, NULL), for_unwinding);
    close(fd);
    return file;
}

/* Every process of the node has the same one as the agent. */
struct code_file *code_file_open_vdso(void)
{
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return NULL;
    size_t bytes = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    char *copy = memcpy(xcalloc(1, bytes), header, bytes);
    elf_version(EV_CURRENT);
    struct code_file *file = read_file(elf_memory(copy, bytes), true);
    if (file)
        file->memory = copy;
    else
        free(copy);
    return file;
}

static void close_elf(struct code_file *file)
{
    dwarf_cfi_end(file->frames);
    elf_end(file->elf);
}

/* Where the frame keeps a register, or 0 if it has not moved. False for any other kind of rule. */
static bool saved_at(Dwarf_Frame *frame, int number, int64_t *offset)
{
    Dwarf_Op room[3];
    Dwarf_Op *steps;
    size_t count;
    if (dwarf_frame_register(frame, number, room, &steps, &count) != 0)
        return false;
    if (count != 2 || steps[0].atom != DW_OP_call_frame_cfa || steps[1].atom != DW_OP_plus_uconst)
        return count == 0;
    *offset = (int64_t)steps[1].number;
    return true;
}

static struct frame_rule find_rule(struct code_file *file, uint64_t address)
{
    struct frame_rule rule = {0};
    Dwarf_Frame *frame;
    if (!file->frames || dwarf_cfi_addrframe(file->frames, address, &frame) != 0)
        return rule;
    Dwarf_Op *top;
    size_t count;
    if (dwarf_frame_cfa(frame, &top, &count) == 0 && count == 1 && top->atom == DW_OP_bregx &&
        (top->number == FRAME_POINTER || top->number == STACK_POINTER)) {
        rule.from_frame_pointer = top->number == FRAME_POINTER;
        rule.size = (int64_t)top->number2;
        rule.known =
            saved_at(frame, dwarf_frame_info(frame, NULL, NULL, NULL), &rule.return_address) &&
            saved_at(frame, FRAME_POINTER, &rule.frame_pointer);
    }
    free(frame);
    return rule;
}
#else
struct code_file *code_file_open(const char *path, bool for_unwinding)
{
    (void)path;
    (void)for_unwinding;
    return NULL;
}

struct code_file *code_file_open_vdso(void)
{
    return NULL;
}

static void close_elf(struct code_file *file)
{
    (void)file;
}

static struct frame_rule find_rule(struct code_file *file, uint64_t address)
{
    (void)file;
    (void)address;
    return (struct frame_rule){0};
}
#endif

void code_file_close(struct code_file *file)
{
    if (!file)
        return;
    close_elf(file);
    index_clear(&file->addresses);
    free(file->rules.items);
    free(file->starts.items);
    free(file->loads.items);
    free(file->memory);
    free(file);
}

const uint8_t *code_file_build_id(const struct code_file *file, size_t *length)
{
    *length = file->build_id_length;
    return file->build_id;
}

uint64_t code_file_address(const struct code_file *file, uint64_t offset)
{
    VEC_FOR (load, &file->loads) {
        if (offset - load->p_offset < load->p_filesz)
            return offset - load->p_offset + load->p_vaddr;
    }
    return offset;
}

uint64_t code_file_function_start(const struct code_file *file, uint64_t address)
{
    size_t below = 0;
    size_t above = file->starts.count;
    while (below < above) {
        size_t middle = below + (above - below) / 2;
        if (file->starts.items[middle] <= address)
            below = middle + 1;
        else
            above = middle;
    }
    return below ? file->starts.items[below - 1] : 0;
}

const struct frame_rule *code_file_frame_rule(struct code_file *file, uint64_t address)
{
    bool added;
    uint32_t number = index_add(&file->addresses, 0, address, &added);
    if (added)
        VEC_PUSH(&file->rules, find_rule(file, address));
    return file->rules.items[number].known ? &file->rules.items[number] : NULL;
}
