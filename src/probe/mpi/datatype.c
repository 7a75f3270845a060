/* The sizes of datatypes. */
#include "probe/mpi/datatype.h"

uint64_t datatype_epoch = 1;

uint64_t datatype_look_up(struct site *site, word type)
{
    uint64_t epoch = __atomic_load_n(&datatype_epoch, __ATOMIC_ACQUIRE);
    struct handle_note *note = handle_note(site->owner->types, type);
    if (!handle_note_holds(note, type, epoch)) {
        int64_t size = 0;
        if (library.Type_size_x(type, &size) != 0 || size < 0)
            return 0;
        *note = (struct handle_note){.handle = type, .epoch = epoch, .size = (uint64_t)size};
    }
    site->type = *note;
    return note->size;
}

void datatype_freeing(void)
{
    __atomic_fetch_add(&datatype_epoch, 1, __ATOMIC_RELEASE);
}
