// SPDX-License-Identifier: GPL-2.0
#include "advice.h"
#include "util.h"

void advise(struct advice **list, const char *id, const char *problem,
	    const char *remedy)
{
	while (*list)
		list = &(*list)->next;
	*list = xreallocarray(NULL, 1, sizeof(**list));
	**list = (struct advice){ id, problem, remedy, NULL };
}

struct advice *advise_on_loading(const struct host *host)
{
	struct advice *list = NULL;

	if (host->kernel.modules_disabled)
		advise(&list, "modules_disabled",
		       "kernel.modules_disabled forbids loading any module.",
		       "Reboot, and load pmuext before that sysctl is set.");
	if (host->kernel.signed_modules_only)
		advise(&list, "signature_required",
		       "This kernel loads only signed modules.",
		       "Sign pmuext.ko with a key enrolled by 'mokutil --import'.");
	if (host->module.installed)
		advise(&list, "not_loaded", "The module is not loaded.",
		       "As root, run 'modprobe pmuext'.");
	else
		advise(&list, "not_installed",
		       "The module is not installed for the running kernel.",
		       "Run 'make' in its source tree, then as root 'insmod pmuext.ko'.");
	return list;
}
