/* SPDX-License-Identifier: GPL-2.0 */
/* Test results in KTAP, with kselftest's exit codes. */
#ifndef SELFTESTS_KTAP_H
#define SELFTESTS_KTAP_H

#include <stdbool.h>

#ifndef __printf
#define __printf(fmt, args) __attribute__((__format__(printf, fmt, args)))
#endif
#ifndef __noreturn
#define __noreturn __attribute__((__noreturn__))
#endif

/* Optional. With a plan, a different number of results is a failure. */
void ktap_plan(unsigned int count);

/* Returns @ok, so that the caller can explain a failure. */
__printf(2, 3) bool ktap_result(bool ok, const char *fmt, ...);
__printf(1, 2) void ktap_skip(const char *fmt, ...);
__printf(1, 2) void ktap_diag(const char *fmt, ...);

/* These exit: with 4, with 1, and with 0 only if tests ran and none failed. */
__printf(1, 2) __noreturn void ktap_skip_all(const char *fmt, ...);
__printf(1, 2) __noreturn void ktap_bail(const char *fmt, ...);
__noreturn void ktap_finish(void);

#endif
