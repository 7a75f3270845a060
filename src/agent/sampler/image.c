/* The files that sampled processes have mapped as code. */
#include "agent/sampler/image.h"

#include "agent/binary.h"
#include "base/hash.h"
#include "base/index.h"
#include "base/memory.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define VDSO "[vdso]"
#define DELETED " (deleted)"

enum {
    UNNAMED_BLOCK = 256 /* bytes of code that count as one function where bounds are unknown */
};

struct image {
    char *path;
    enum image_owner owner;
    uint64_t version; /* of the file when it was mapped; 0 if it was gone or replaced already */
    bool tried;
    struct code_file *file;
    uint32_t module;
    struct index offsets;
    VEC(uint32_t) functions; /* symbol ids, as `offsets` numbers them */
};

struct images {
    struct symbols *symbols;
    struct index index;
    VEC(struct image *) list;
};

static enum image_owner owner_of(const char *path)
{
    static const struct {
        enum image_owner owner;
        const char *prefixes; /* each ends with a space */
    } families[] = {
        {OWNER_PROBE, "libsonde.so "},
        {OWNER_SYSTEM, VDSO " libc.so libc-2. ld-linux ld-2. ld64.so libm.so libm-2. libpthread "
                            "librt. librt- libdl. libdl- libgcc_s. libstdc++. libc++. libatomic. "
                            "libnuma. libhwloc. libintlc. libirc. "},
        {OWNER_OPENMP, "libgomp. libgomp- libomp. libomp- libiomp5. libnvomp. libcraymp. "},
        {OWNER_MPI, "libmpi. libmpi_ libmpich libmpifort libmpicxx libfmpich libmpl. libopa. mca_ "
                    "libmca_ libopen-pal libopen-rte libompi libpmi libevent libucp. libuct "
                    "libucs. libucm libucc libhcoll libsharp libfabric libpsm libibverbs libmlx "
                    "librdmacm libefa libcxi libxpmem libugni libpami libmlx-fi libshm-fi "
                    "librxm-fi libtcp-fi libverbs- libpsmx libyaksa "},
    };
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        for (const char *at = families[i].prefixes; *at; at += strcspn(at, " ") + 1)
            if (strncmp(name, at, strcspn(at, " ")) == 0)
                return families[i].owner;
    }
    return OWNER_USER;
}

static uint64_t version_of(const struct stat *status)
{
    uint64_t time =
        hash_combine((uint64_t)status->st_mtim.tv_sec, (uint64_t)status->st_mtim.tv_nsec);
    return hash_combine(hash_combine(time, status->st_ino), (uint64_t)status->st_size) | 1;
}

struct images *images_create(struct symbols *symbols)
{
    struct images *images = xcalloc(1, sizeof *images);
    images->symbols = symbols;
    return images;
}

void images_destroy(struct images *images)
{
    if (!images)
        return;
    VEC_FOR (image, &images->list) {
        code_file_close((*image)->file);
        index_clear(&(*image)->offsets);
        free((*image)->functions.items);
        free((*image)->path);
        free(*image);
    }
    free(images->list.items);
    index_clear(&images->index);
    free(images);
}

struct image *images_find(struct images *images, const char *path, dev_t device, uint64_t inode)
{
    size_t length = strlen(path);
    bool deleted =
        length > strlen(DELETED) && strcmp(path + length - strlen(DELETED), DELETED) == 0;
    struct stat status;
    uint64_t version = 0;
    /* Overlay file systems show mappings under another device, whose inodes say nothing. */
    if (inode && !deleted && stat(path, &status) == 0 &&
        (status.st_dev != device || status.st_ino == inode))
        version = version_of(&status);

    bool added;
    uint32_t number = index_add(&images->index, hash_text(path), version, &added);
    if (added) {
        struct image *image = xcalloc(1, sizeof *image);
        image->path = xstrndup(path, deleted ? length - strlen(DELETED) : length);
        image->owner = owner_of(image->path);
        image->version = version;
        VEC_PUSH(&images->list, image);
    }
    return images->list.items[number];
}

enum image_owner image_owner(const struct image *image)
{
    return image->owner;
}

static bool unchanged(const struct image *image)
{
    struct stat status;
    return stat(image->path, &status) == 0 && S_ISREG(status.st_mode) &&
           version_of(&status) == image->version;
}

static struct code_file *file_of(struct image *image)
{
    if (image->tried)
        return image->file;
    image->tried = true;
    if (strcmp(image->path, VDSO) == 0)
        image->file = code_file_open_vdso();
    else if (unchanged(image))
        image->file = code_file_open(image->path, image->owner != OWNER_USER);
    return image->file;
}

/* A stripped libc has no names for the versions of these that it picks for the processor. The agent
 * has been given the same ones. */
static const char *libc_name(const struct image *image, uint64_t start)
{
    static const char *const names[] = {"memcpy", "memmove", "memset", "memcmp",
                                        "memchr", "strlen",  "strcmp", "strchr"};
    for (size_t i = 0; image->owner == OWNER_SYSTEM && i < COUNT_OF(names); i++) {
        const char *address = dlsym(RTLD_NEXT, names[i]);
        Dl_info own;
        struct stat status;
        if (address && dladdr(address, &own) &&
            (uint64_t)(address - (const char *)own.dli_fbase) == start &&
            stat(own.dli_fname, &status) == 0 && version_of(&status) == image->version)
            return names[i];
    }
    return NULL;
}

static uint32_t name_function(struct images *images, struct image *image, uint64_t offset)
{
    const struct code_file *file = file_of(image);
    if (file && !image->module && unchanged(image)) {
        size_t length;
        const uint8_t *build_id = code_file_build_id(file, &length);
        image->module = symbols_module(images->symbols, image->path, build_id, length, INT64_MAX);
    }
    if (!image->module) {
        return symbols_describe(images->symbols, image->path, offset - offset % UNNAMED_BLOCK, NULL,
                                unchanged(image) ? "the file cannot be read, or Sonde lacks libdw"
                                                 : BINARY_CHANGED);
    }
    uint64_t address = code_file_address(file, offset);
    uint64_t start = code_file_function_start(file, address);
    return symbols_function(images->symbols, image->module, address,
                            start ? start : address - address % UNNAMED_BLOCK,
                            libc_name(image, start));
}

uint32_t images_function(struct images *images, struct image *image, uint64_t offset)
{
    if (image && strcmp(image->path, VDSO) == 0)
        return symbols_describe(images->symbols, VDSO, 0, "(reading the clock)", NULL);
    if (!image || image->path[0] != '/' || image->path[1] == '/') /* the kernel's "//anon" */
        return symbols_describe(images->symbols, "", 0, "(generated or unknown code)", NULL);
    bool added;
    uint32_t number = index_add(&image->offsets, 0, offset, &added);
    if (added)
        VEC_PUSH(&image->functions, name_function(images, image, offset));
    return image->functions.items[number];
}

const struct frame_rule *image_frame_rule(struct image *image, uint64_t offset)
{
    struct code_file *file = file_of(image);
    return file ? code_file_frame_rule(file, code_file_address(file, offset)) : NULL;
}
