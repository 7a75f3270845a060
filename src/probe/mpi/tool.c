/* Performance variables through MPI_T.
 *
 * The interface is never finalised: MPI_Finalize still needs what that would release. */
#include "probe/mpi/tool.h"

#include "probe/core/module.h"
#include "probe/core/pool.h"

enum {
    LONGEST_TYPE_NAME = 256
};

static const struct {
    int no_object, first_class;
} constants[ABI_COUNT] = {
    [ABI_MPICH] = {9700, 240},
    [ABI_OPEN_MPI] = {0, 0},
    [ABI_STANDARD] = {1, 1},
};

static struct {
    int (*init_thread)(int required, int *provided);
    int (*get_num)(int *count);
    int (*get_info)(int index, char *name, int *name_length, int *verbosity, int *class,
                    handle_out *type, handle_out *enumeration, char *description,
                    int *description_length, int *binding, int *read_only, int *continuous,
                    int *atomic);
    int (*session_create)(handle_out *session);
    int (*handle_alloc)(word session, int index, const void *object, handle_out *handle,
                        int *count);
    int (*start)(word session, word handle);
    int (*read)(word session, word handle, void *values);
    int (*type_name)(word type, char *name, int *length);
    handle_out session;
    bool started;
} tool;

static bool find_functions(void)
{
    const struct {
        void *slot;
        const char *name;
    } wanted[] = {
        {&tool.init_thread, "PMPI_T_init_thread"},
        {&tool.get_num, "PMPI_T_pvar_get_num"},
        {&tool.get_info, "PMPI_T_pvar_get_info"},
        {&tool.session_create, "PMPI_T_pvar_session_create"},
        {&tool.handle_alloc, "PMPI_T_pvar_handle_alloc"},
        {&tool.start, "PMPI_T_pvar_start"},
        {&tool.read, "PMPI_T_pvar_read"},
        {&tool.type_name, "PMPI_Type_get_name"},
    };
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++) {
        void *function = module_next_symbol(wanted[i].name);
        if (!function)
            return false;
        memcpy(wanted[i].slot, &function, sizeof function);
    }
    return true;
}

void tool_start(void)
{
    /* Open MPI takes the level asked for here as MPI's own, so it must be the same. */
    int level = 0;
    tool.started = find_functions() && library.Query_thread(&level) == 0 &&
                   tool.init_thread(level, &level) == 0 && tool.session_create(&tool.session) == 0;
}

int tool_count(void)
{
    int count = 0;
    return tool.started && tool.get_num(&count) == 0 ? count : 0;
}

/* Open MPI lists the first although no PSM2 device is open, and crashes if one is then used.
 * Stopping the second writes files. */
static bool is_dangerous(const char *name)
{
    return strncmp(name, "mtl_psm2_", strlen("mtl_psm2_")) == 0 ||
           strcmp(name, "pml_monitoring_flush") == 0;
}

static bool read_type(word type, struct tool_variable *variable)
{
    char name[LONGEST_TYPE_NAME] = "";
    int length = 0;
    int64_t bytes = 0;
    if (library.Type_size_x(type, &bytes) != 0 || tool.type_name(type, name, &length) != 0)
        return false;
    variable->is_real = strcmp(name, "MPI_DOUBLE") == 0;
    variable->is_signed = !strstr(name, "UNSIGNED") && !strstr(name, "UINT");
    variable->value_bytes = (uint32_t)bytes;
    return bytes == sizeof(uint32_t) || bytes == sizeof(uint64_t);
}

bool tool_describe(int index, struct tool_variable *variable)
{
    static const char *const kinds[] = {"state",         "level",        "size",    "percentage",
                                        "highwatermark", "lowwatermark", "counter", "aggregate",
                                        "timer",         "generic"};
    *variable = (struct tool_variable){.index = index};
    int name_length = sizeof variable->name;
    int description_length = sizeof variable->description;
    int class, binding, continuous, unused;
    handle_out type = 0;
    handle_out enumeration = 0;
    if (tool.get_info(index, variable->name, &name_length, &unused, &class, &type, &enumeration,
                      variable->description, &description_length, &binding, &unused, &continuous,
                      &unused) != 0)
        return false;
    unsigned kind = (unsigned)(class - constants[library.abi.name].first_class);
    unsigned object = (unsigned)(binding - constants[library.abi.name].no_object);
    variable->kind = kind < sizeof kinds / sizeof *kinds ? kinds[kind] : "generic";
    variable->on_world = object == 1;
    variable->continuous = continuous;
    return object <= 1 && type && !is_dangerous(variable->name) && read_type(type, variable);
}

bool tool_open(struct tool_variable *variable)
{
    const void *object = variable->on_world ? &library.abi.comm_world : NULL;
    if (tool.handle_alloc(tool.session, variable->index, object, &variable->handle,
                          &variable->count) != 0 ||
        variable->count <= 0)
        return false;
    /* Twice the room: some variables write a size_t where they declare an unsigned. */
    variable->values = pool_take((size_t)variable->count * 2 * variable->value_bytes);
    return variable->values &&
           (variable->continuous || tool.start(tool.session, variable->handle) == 0) &&
           tool_read(variable);
}

bool tool_read(struct tool_variable *variable)
{
    return tool.read(tool.session, variable->handle, variable->values) == 0;
}

double tool_value(const struct tool_variable *variable, int element)
{
    const void *values = variable->values;
    if (variable->is_real)
        return ((const double *)values)[element];
    if (variable->value_bytes == sizeof(uint32_t))
        return variable->is_signed ? (double)((const int32_t *)values)[element]
                                   : (double)((const uint32_t *)values)[element];
    return variable->is_signed ? (double)((const int64_t *)values)[element]
                               : (double)((const uint64_t *)values)[element];
}
