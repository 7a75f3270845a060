/* Marks regions of a C or C++ program for Sonde. There is nothing to link, and when the program
 * runs without Sonde, each call only tests a pointer. Define SONDE_DISABLE to compile them out.
 *
 *     sonde_region_begin("solve");
 *     ...
 *     sonde_region_end("solve");
 *
 * Regions nest, and belong to the whole process. In C++, a sonde_region ends with its scope. */
#ifndef SONDE_H
#define SONDE_H

#include <errno.h>
#include <stddef.h>

/* Private. The probe answers confstr for this name with its entry point. Any C library refuses it,
 * so unlike a weak symbol or dlsym this works however the program is linked. */
#define SONDE_ENTRY_NAME 0x534e4401
typedef void sonde_entry(int begins, const char *name, size_t most_bytes);

#ifdef __GNUC__
#define SONDE_INLINE static __inline__
#else
#define SONDE_INLINE static inline
#endif

#if defined(__linux__) && defined(__GNUC__) && !defined(SONDE_DISABLE)
#ifdef __cplusplus
extern "C" {
#endif
size_t sonde_find_entry(int name, void *entry, size_t bytes) __asm__("confstr");
#ifdef __cplusplus
}
#endif

SONDE_INLINE void sonde_mark(int begins, const char *name)
{
    static sonde_entry *known_entry;
    static int asked;
    sonde_entry *entry = NULL;
    if (!__atomic_load_n(&asked, __ATOMIC_ACQUIRE)) {
        int saved = errno;
        sonde_find_entry(SONDE_ENTRY_NAME, &entry, sizeof entry);
        errno = saved;
        __atomic_store_n(&known_entry, entry, __ATOMIC_RELAXED);
        __atomic_store_n(&asked, 1, __ATOMIC_RELEASE);
    }
    entry = __atomic_load_n(&known_entry, __ATOMIC_RELAXED);
    if (entry)
        entry(begins, name, ~0UL);
}
#else
SONDE_INLINE void sonde_mark(int begins, const char *name)
{
    (void)begins;
    (void)name;
}
#endif

/* The name is copied, up to 255 bytes of it. */
SONDE_INLINE void sonde_region_begin(const char *name)
{
    sonde_mark(1, name);
}

/* Ends the innermost open region of that name, and any left open inside it. */
SONDE_INLINE void sonde_region_end(const char *name)
{
    sonde_mark(0, name);
}

#ifdef __cplusplus
/* `name` must outlive the object. */
class sonde_region
{
  public:
    explicit sonde_region(const char *name) : name_(name)
    {
        sonde_region_begin(name);
    }
    ~sonde_region()
    {
        sonde_region_end(name_);
    }

  private:
    sonde_region(const sonde_region &);
    sonde_region &operator=(const sonde_region &);
    const char *name_;
};
#endif

#endif
