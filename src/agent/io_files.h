/* The stream's files and datasets: their ids and rows, and the file systems that hold them. */
#ifndef SONDE_AGENT_IO_FILES_H
#define SONDE_AGENT_IO_FILES_H

#include "agent/process.h"

struct io_files;

struct io_files *io_files_create(struct recording *recording);
void io_files_destroy(struct io_files *files);

/* The id of the live_io_file that `reference` names, defined on first use; 0 if there is none. */
uint32_t io_files_id(struct io_files *files, struct process *process, uint32_t reference);

/* Writes a dataset's row again if its live_io_shape has changed. */
void io_files_check_shape(struct io_files *files, struct process *process, struct record *shape);

#endif
