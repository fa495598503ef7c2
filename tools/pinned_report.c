// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "command.h"
#include "guest_name.h"
#include "pinned_report.h"
#include "text.h"

#define LIST_ROW	"%7s %4s %11s %14s %6s %7s  %-18s %s"
#define CHECK_ROW	"  %-8s %-21s %s"

static const char *const answer_words[] = { [UNKNOWN] = "unknown", [NO] = "no", [YES] = "yes" };

static const char *figure(unsigned long long number, bool known)
{
	return known ? xasprintf("%llu", number) : "-";
}

static void print_process(const struct pinned_process *process)
{
	bool seen = pinned_has_run(process);

	text_line(stdout, LIST_ROW, figure(process->pid, true), figure(process->vms, true),
		  figure(process->ram_kb, seen), figure(process->unlocked_kb, seen),
		  figure(process->armed, true), figure(process->losses, true),
		  process->obstacles ?: "none", guest_name(process->pid));
}

void pinned_print_list(const struct pinned_module *module, const struct pinned_process *list)
{
	bool obstacles = false;

	if (module->mode == PINNED_NOT_NEEDED)
		puts(PINNED_NEEDLESS);
	else if (!list)
		puts("No process is allowed.");
	else
		text_line(stdout, LIST_ROW, "PID", "VMs", "RAM (kB)", "Unlocked (kB)", "Armed",
			  "Losses", "Obstacles", "Name");
	for (; list; list = list->next) {
		print_process(list);
		obstacles |= !!list->obstacles;
	}
	if (obstacles)
		puts("\n'pmuext pinned check PID' explains the obstacles.");
}

static void print_summary(const struct pinned_check *check)
{
	const struct pinned_process *process = check->process;

	putchar('\n');
	if (check->module.mode == PINNED_NOT_NEEDED)
		puts(PINNED_NEEDLESS);
	if (check->failed)
		printf("Not ready: %u precondition%s not met.\n", check->failed, plural(check->failed));
	else if (check->unknown)
		printf("Nothing is known to fail; %u precondition%s unknown.\n", check->unknown,
		       plural(check->unknown));
	else
		puts("Every precondition holds.");
	if (pinned_has_run(process))
		printf("PEBS is on in %llu vCPU%s.  A whole mapping was lost %llu time%s.\n",
		       process->armed, plural(process->armed), process->losses, plural(process->losses));
}

void pinned_print_check(const struct pinned_check *check)
{
	text_line(stdout, "Process %d: %s", check->pid, check->name);
	putchar('\n');
	for (size_t i = 0; i < check->count; i++) {
		const struct pinned_verdict *verdict = &check->conditions[i].verdict;

		text_line(stdout, CHECK_ROW, answer_words[verdict->holds],
			  check->conditions[i].label, verdict->detail);
		if (verdict->remedy)
			text_line(stdout, "  %-8s - %s", "", verdict->remedy);
	}
	print_summary(check);
	if (check->advice)
		puts("\nThese host settings make losses frequent:");
	advice_print(stdout, check->advice);
}

static void write_size(struct json *json, const char *key, unsigned long long kb, bool known)
{
	if (known)
		json_uint(json, key, kb);
	else
		json_null(json, key);
}

static void write_process(struct json *json, const char *key, const struct pinned_process *process)
{
	char *words = process->obstacles ? xasprintf("%s", process->obstacles) : NULL;

	json_begin_object(json, key);
	json_uint(json, "pid", process->pid);
	json_string(json, "name", guest_name(process->pid));
	json_uint(json, "vms", process->vms);
	write_size(json, "ram_kb", process->ram_kb, pinned_has_run(process));
	write_size(json, "unlocked_kb", process->unlocked_kb, pinned_has_run(process));
	json_uint(json, "armed", process->armed);
	json_uint(json, "losses", process->losses);
	json_begin_array(json, "obstacles");
	while (words)
		json_string(json, NULL, strsep(&words, ","));
	json_end_array(json);
	json_end_object(json);
}

static struct json begin_report(const struct pinned_module *module)
{
	struct json json = begin_json_report();

	json_bool(&json, "permission_needed", module->mode != PINNED_NOT_NEEDED);
	return json;
}

void pinned_write_list(const struct pinned_module *module, const struct pinned_process *list)
{
	struct json json = begin_report(module);

	json_begin_array(&json, "processes");
	for (; list; list = list->next)
		write_process(&json, NULL, list);
	json_end_array(&json);
	json_end_object(&json);
}

static void write_condition(struct json *json, const struct pinned_condition *condition)
{
	json_begin_object(json, NULL);
	json_string(json, "id", condition->id);
	json_answer(json, "holds", condition->verdict.holds);
	json_string(json, "detail", condition->verdict.detail);
	json_string(json, "cause", condition->verdict.cause);
	json_string(json, "remedy", condition->verdict.remedy);
	json_end_object(json);
}

void pinned_write_check(const struct pinned_check *check)
{
	struct json json = begin_report(&check->module);

	json_uint(&json, "pid", check->pid);
	json_string(&json, "name", check->name);
	json_answer(&json, "ready", check->failed ? NO : check->unknown ? UNKNOWN : YES);
	json_begin_array(&json, "preconditions");
	for (size_t i = 0; i < check->count; i++)
		write_condition(&json, &check->conditions[i]);
	json_end_array(&json);
	if (check->process)
		write_process(&json, "process", check->process);
	else
		json_null(&json, "process");
	advice_write(&json, check->advice);
	json_end_object(&json);
}
