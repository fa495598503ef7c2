/* SPDX-License-Identifier: GPL-2.0 */
/* The module's list of the processes whose guests may use PEBS. */
#ifndef TOOLS_PINNED_MODULE_H
#define TOOLS_PINNED_MODULE_H

#include <sys/types.h>

#include "feature.h"

#define PINNED_FEATURE	"pebs_guest"
#define PINNED_NEEDLESS	"No permission is needed here: on this CPU, KVM itself offers guests PEBS."

enum pinned_mode {
	PINNED_UNAVAILABLE,
	PINNED_NOT_NEEDED,
	PINNED_AVAILABLE,
};

struct pinned_module {
	struct host host;
	const struct feature *feature;
	enum pinned_mode mode;
};

enum pinned_obstacle {
	PINNED_WAITING,
	PINNED_MMU,
	PINNED_UNLOCKED,
	PINNED_LOGGED,
	PINNED_UNMAPPED,
	PINNED_STUCK,
	PINNED_NESTED,
};

struct pinned_process {
	pid_t pid;
	unsigned long long vms, ram_kb, unlocked_kb, armed, losses;
	/* The module's words, with commas between them; NULL if there are none. */
	const char *obstacles;
	/* Those that this command knows, as bits, and a list of the rest or NULL. */
	unsigned int known;
	const char *unknown;
	struct pinned_process *next;
};

void pinned_probe(struct pinned_module *module);

/* Exits, saying why, if the mode is PINNED_UNAVAILABLE. */
void pinned_require(struct pinned_module *module);

/* Returns false if we may not read the list.  Exits on any other error. */
bool pinned_read(struct pinned_process **list);

/* Writes to the file "allow" or "deny".  Exits, saying why, if the module refuses. */
void pinned_write(const char *verb, pid_t pid);

static inline bool pinned_has(const struct pinned_process *process, enum pinned_obstacle obstacle)
{
	return process && process->known & 1U << obstacle;
}

/* Whether the module has seen its memory.  @process is NULL if it is not allowed. */
static inline bool pinned_has_run(const struct pinned_process *process)
{
	return process && process->vms && !pinned_has(process, PINNED_WAITING);
}

#endif
