/* SPDX-License-Identifier: GPL-2.0 */
/* What stands in the user's way, and what to do about it. */
#ifndef TOOLS_ADVICE_H
#define TOOLS_ADVICE_H

#include "host.h"
#include "json.h"

#define RELOAD_MODULE "load pmuext again"
#define ENABLE_KVM_PMU "Unload kvm_intel and kvm, and load kvm with enable_pmu=1."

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

/* A list, for people and as the member "advice" of a JSON object. */
void advice_print(FILE *out, const struct advice *advice);
void advice_write(struct json *json, const struct advice *advice);

/* One element of that member. */
void advice_write_one(struct json *json, const struct advice *advice);

/* The steps to a loaded module. */
struct advice *advise_on_loading(const struct host *host);

#endif
