/* Where Sonde's other files are. The build tree has the installed tree's shape, and both can be
 * moved, so every path is relative to the running executable. */
#ifndef SONDE_BASE_INSTALL_H
#define SONDE_BASE_INSTALL_H

#include "base/error.h"

#define INSTALL_COMMAND "bin/sonde"
#define INSTALL_PROBE "lib/sonde/libsonde.so"
#define INSTALL_AGENT "libexec/sonde/sonde-agent"
#define INSTALL_SERVER "libexec/sonde/sonde-server"
#define INSTALL_FABRIC "libexec/sonde/sonde-fabric"

/* The absolute path of a file or folder of this installation, such as INSTALL_PROBE or
 * "share/sonde/machines". The caller frees it. NULL if it is not there. */
char *install_path(const char *relative, struct error *err);

#endif
