/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SHIM_LINUX_COMPILER_H
#define SHIM_LINUX_COMPILER_H

/* For __always_inline. */
#include <sys/cdefs.h>

#define __packed		__attribute__((packed))
#define noinline
#define unlikely(condition)	(condition)

#endif
