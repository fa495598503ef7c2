/* SPDX-License-Identifier: GPL-2.0 */
/* What stands in the user's way, and what to do about it. */
#ifndef TOOLS_ADVICE_H
#define TOOLS_ADVICE_H

#include "host.h"

#define RELOAD_MODULE "load pmuext again"

struct advice {
	/* Scripts match on this, so it never changes. */
	const char *id;
	const char *problem;
	const char *remedy;
	struct advice *next;
};

/* Appends to @list.  The strings are not copied. */
void advise(struct advice **list, const char *id, const char *problem,
	    const char *remedy);

/* The steps to a loaded module. */
struct advice *advise_on_loading(const struct host *host);

#endif
