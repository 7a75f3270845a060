/* Links no MPI itself: opens the library named by its argument with local scope, and runs that
 * library's main. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    void *plugin = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    int (*plugin_main)(int, char **) = NULL;

    if (plugin)
        *(void **)&plugin_main = dlsym(plugin, "main");
    if (!plugin_main) {
        fprintf(stderr, "no plugin: %s\n", dlerror());
        return 99;
    }
    return plugin_main(argc - 1, argv + 1);
}
