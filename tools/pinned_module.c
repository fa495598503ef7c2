// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "advice_pinned.h"
#include "pinned_module.h"
#include "text.h"

static const char *const obstacle_words[] = {
	[PINNED_WAITING] = "waiting",
	[PINNED_MMU] = "mmu",
	[PINNED_UNLOCKED] = "unlocked",
	[PINNED_LOGGED] = "logged",
	[PINNED_UNMAPPED] = "unmapped",
	[PINNED_STUCK] = "stuck",
	[PINNED_NESTED] = "nested",
};

/* The feature is also active, with no such files, where no guest can have PEBS. */
static bool kvm_needs_no_help(const struct pinned_module *module)
{
	const struct host *host = &module->host;

	return module->feature->state == FEATURE_ACTIVE && !pinned_suits_cpu(&host->cpu) &&
	       (host->kvm.offers_pebs != NO || host->kvm.enable_pmu == NO);
}

void pinned_probe(struct pinned_module *module)
{
	host_probe(&module->host);
	module->feature = feature_probe(PINNED_FEATURE, &module->host);
	if (sysfs_exists(PINNED_SYSFS))
		module->mode = PINNED_AVAILABLE;
	else
		module->mode = kvm_needs_no_help(module) ? PINNED_NOT_NEEDED : PINNED_UNAVAILABLE;
}

void pinned_require(struct pinned_module *module)
{
	pinned_probe(module);
	if (module->mode != PINNED_UNAVAILABLE)
		return;
	feature_require_with_advice(PINNED_FEATURE);
	text_fail("the loaded module has no pinned guest PEBS for this CPU");
}

static void note_obstacle(struct pinned_process *process, const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(obstacle_words); i++) {
		if (!strcmp(word, obstacle_words[i])) {
			process->known |= 1U << i;
			return;
		}
	}
	process->unknown = list_append(process->unknown, word);
}

/* A newer module may add columns at the end. */
static struct pinned_process *parse_process(const char *line)
{
	struct pinned_process *process = xcalloc(1, sizeof(*process));
	char *words;

	if (sscanf(line, "%d %llu %llu %llu %llu %llu %ms", &process->pid, &process->vms,
		   &process->ram_kb, &process->unlocked_kb, &process->armed, &process->losses,
		   &words) != 7)
		text_fail("cannot understand this line of " PINNED_SYSFS "/processes: '%s'", line);
	if (!strcmp(words, "none"))
		return process;
	process->obstacles = xasprintf("%s", words);
	while (words)
		note_obstacle(process, strsep(&words, ","));
	return process;
}

bool pinned_read(struct pinned_process **list)
{
	char *text = sysfs_read(PINNED_SYSFS, "processes");

	*list = NULL;
	if (!text && (errno == EACCES || errno == EPERM))
		return false;
	if (!text)
		text_fail("cannot read " PINNED_SYSFS "/processes: %m");
	for (; text && *text; list = &(*list)->next)
		*list = parse_process(strsep(&text, "\n"));
	return true;
}

static const char *why_refused(int error)
{
	switch (error) {
	case ESRCH:
		return "there is no such process";
	case EINVAL:
		return "it is a kernel thread; name the VMM's process";
	case EACCES:
	case EPERM:
		return "that takes root, with CAP_SYS_ADMIN";
	case ENOSPC:
		return "too many processes are allowed; see 'pmuext pinned list', and deny one";
	case ENODEV:
		return "kvm is not loaded; run 'modprobe kvm_intel'";
	case EOPNOTSUPP:
		return xasprintf("the module cannot set its hooks (%s); see 'pmuext status'",
				 sysfs_read(PMUEXT_SYSFS "/" PINNED_FEATURE, "status") ?: "no status");
	default:
		return strerror(error);
	}
}

void pinned_write(const char *verb, pid_t pid)
{
	int fd = open(xasprintf(PINNED_SYSFS "/%s", verb), O_WRONLY | O_CLOEXEC);

	if (fd < 0 || dprintf(fd, "%d\n", pid) < 0)
		text_fail("cannot %s %d: %s", verb, pid, why_refused(errno));
	close(fd);
}
