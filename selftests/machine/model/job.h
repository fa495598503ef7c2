/* SPDX-License-Identifier: GPL-2.0 */
/* Boot once, and fork the whole machine for each job. */
#ifndef MODEL_JOB_H
#define MODEL_JOB_H

#include <stdio.h>

#include "types.h"

/* Returns only in a job's copy, whose working directory is the job's. */
s64 job_serve(void);
/* Ends the job if its client has gone. */
void job_check_client(void);

__noreturn void job_exit(u8 status);
/* The machine did what no correct kernel makes it do: log why, and stop. */
__noreturn __printf(1, 2) void job_fail(const char *format, ...);

/* A file of the model's own making, which goes out with the job's results. */
__printf(1, 2) FILE *job_create(const char *name_format, ...);

/* The job's files, by small numbers of their own.  Errors are negative. */
s64 job_open(const char *name, bool for_writing);
s64 job_read(u64 file, void *data, size_t size);
s64 job_write(u64 file, const void *data, size_t size);
s64 job_close(u64 file);

#endif /* MODEL_JOB_H */
