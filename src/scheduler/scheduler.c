/* Finds a scheduler by its name. */
#include "scheduler/scheduler.h"

#include "base/memory.h"

#include <string.h>

const struct scheduler *scheduler_parse(const char *text, const char **where, struct error *err)
{
    static const struct scheduler *const schedulers[] = {&scheduler_slurm, &scheduler_pbs};
    size_t length = strcspn(text, ":");
    *where = text[length] && text[length + 1] ? text + length + 1 : NULL;
    for (size_t i = 0; i < COUNT_OF(schedulers); i++)
        if (strlen(schedulers[i]->name) == length &&
            strncmp(text, schedulers[i]->name, length) == 0)
            return schedulers[i];
    error_set(err, "\"%s\" is not a scheduler: give slurm, slurm:CONF, pbs or pbs:SERVER", text);
    return NULL;
}
