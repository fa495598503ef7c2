// SPDX-License-Identifier: GPL-2.0
#include "advice.h"
#include "text.h"
#include "util.h"

void advise(struct advice **list, const char *id, const char *problem,
	    const char *remedy)
{
	while (*list)
		list = &(*list)->next;
	*list = xreallocarray(NULL, 1, sizeof(**list));
	**list = (struct advice){ id, problem, remedy, NULL };
}

void advice_print(FILE *out, const struct advice *advice)
{
	for (; advice; advice = advice->next) {
		text_line(out, "  - %s", advice->problem);
		text_line(out, "    %s", advice->remedy);
	}
}

void advice_write_one(struct json *json, const struct advice *advice)
{
	json_begin_object(json, NULL);
	json_string(json, "id", advice->id);
	json_string(json, "problem", advice->problem);
	json_string(json, "remedy", advice->remedy);
	json_end_object(json);
}

void advice_write(struct json *json, const struct advice *advice)
{
	json_begin_array(json, "advice");
	for (; advice; advice = advice->next)
		advice_write_one(json, advice);
	json_end_array(json);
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
