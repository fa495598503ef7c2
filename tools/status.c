// SPDX-License-Identifier: GPL-2.0
/* pmuext status: what is active, and for the rest, why not and what to do. */
#include <stdlib.h>

#include "command.h"
#include "feature.h"
#include "json.h"
#include "text.h"

struct status {
	struct host host;
	struct advice *loading;
	struct feature *features;
};

/* Loading is no advice where it would achieve nothing. */
static bool worth_loading(const struct feature *feature)
{
	for (; feature; feature = feature->next)
		if (feature->state != FEATURE_UNSUPPORTED)
			return true;
	return false;
}

static void probe_status(struct status *status)
{
	host_probe(&status->host);
	status->features = features_probe(&status->host);
	if (!status->host.module.loaded && worth_loading(status->features))
		status->loading = advise_on_loading(&status->host);
}

/* @text comes from outside, and is left out with its @prefix if NULL. */
static void print_part(const char *prefix, const char *text)
{
	if (!text)
		return;
	fputs(prefix, stdout);
	text_print(stdout, text);
}

static void print_answer(enum answer answer, const char *yes, const char *no)
{
	if (answer != UNKNOWN)
		printf(", %s", answer == YES ? yes : no);
}

static void print_host(const struct host *host)
{
	const struct host_cpu *cpu = &host->cpu;

	print_part("Kernel: ", host->kernel.release);
	printf(", %s", host->kernel.btf ? "BTF" : "no BTF");
	print_part(", lockdown ", host->kernel.lockdown);

	print_part("\nCPU:    ", cpu->name ?: "unknown");
	printf(", %s, %s%s%s", cpu->pebs ? "PEBS" : "no PEBS",
	       cpu->pt ? "PT" : "no PT",
	       cpu->hybrid ? ", hybrid" : "", cpu->virtual ? ", virtual" : "");

	printf("\nKVM:    kvm_intel %s",
	       host->kvm.intel_loaded ? "loaded" : "not loaded");
	print_answer(host->kvm.enable_pmu, "guest PMU on", "guest PMU off");
	print_answer(host->kvm.offers_pebs, "offers PEBS", "offers no PEBS");

	printf("\nModule: %s", host->module.loaded ? "loaded" : "not loaded");
	print_part(", version ", host->module.version);
	printf(", %s\n", host->module.installed ? "installed" : "not installed");
}

static void print_feature(const struct feature *feature)
{
	const struct feature_attribute *file;

	print_part("\n", feature->name);
	print_part(": ", feature_state_name(feature->state));
	print_part(": ", feature->reason);
	for (file = feature->attributes; file; file = file->next) {
		print_part("\n  ", file->name);
		print_part(": ", *file->value ? file->value : "(none)");
	}
	putchar('\n');
	advice_print(stdout, feature->advice);
}

static void print_status(const struct status *status)
{
	const struct feature *feature;

	print_host(&status->host);
	advice_print(stdout, status->loading);
	for (feature = status->features; feature; feature = feature->next)
		print_feature(feature);
}

static void write_kernel(struct json *json, const struct host_kernel *kernel)
{
	json_begin_object(json, "kernel");
	json_string(json, "release", kernel->release);
	json_bool(json, "btf", kernel->btf);
	json_string(json, "lockdown", kernel->lockdown);
	json_end_object(json);
}

static void write_cpu(struct json *json, const struct host_cpu *cpu)
{
	json_begin_object(json, "cpu");
	json_string(json, "vendor", cpu->vendor);
	json_string(json, "name", cpu->name);
	json_uint(json, "family", cpu->family);
	json_uint(json, "model", cpu->model);
	json_uint(json, "stepping", cpu->stepping);
	json_bool(json, "hybrid", cpu->hybrid);
	json_bool(json, "pebs", cpu->pebs);
	json_bool(json, "pt", cpu->pt);
	json_bool(json, "vmx", cpu->vmx);
	json_bool(json, "virtual", cpu->virtual);
	json_end_object(json);
}

static void write_kvm(struct json *json, const struct host_kvm *kvm)
{
	json_begin_object(json, "kvm");
	json_bool(json, "intel_loaded", kvm->intel_loaded);
	json_answer(json, "enable_pmu", kvm->enable_pmu);
	json_answer(json, "offers_pebs", kvm->offers_pebs);
	json_end_object(json);
}

static void write_module(struct json *json, const struct status *status)
{
	const struct host_module *module = &status->host.module;

	json_begin_object(json, "module");
	json_bool(json, "loaded", module->loaded);
	json_bool(json, "installed", module->installed);
	json_string(json, "version", module->version);
	advice_write(json, status->loading);
	json_end_object(json);
}

static void write_feature(struct json *json, const struct feature *feature)
{
	const struct feature_attribute *file;

	json_begin_object(json, feature->name);
	json_string(json, "state", feature_state_name(feature->state));
	json_string(json, "reason", feature->reason);
	json_begin_object(json, "attributes");
	for (file = feature->attributes; file; file = file->next)
		json_string(json, file->name, file->value);
	json_end_object(json);
	advice_write(json, feature->advice);
	json_end_object(json);
}

static void write_status(const struct status *status)
{
	struct json json = begin_json_report();
	const struct feature *feature;

	write_kernel(&json, &status->host.kernel);
	write_cpu(&json, &status->host.cpu);
	write_kvm(&json, &status->host.kvm);
	write_module(&json, status);
	json_begin_object(&json, "features");
	for (feature = status->features; feature; feature = feature->next)
		write_feature(&json, feature);
	json_end_object(&json);
	json_end_object(&json);
}

static int run_status(int argc, char **argv)
{
	struct status status = {};
	bool json = false;

	while (next_option(argc, argv) == 'j')
		json = true;
	if (optind < argc)
		usage_error("unexpected argument", argv[optind]);

	probe_status(&status);
	if (json)
		write_status(&status);
	else
		print_status(&status);
	return EXIT_SUCCESS;
}

static const struct option status_options[] = {
	{ "json", no_argument, NULL, 'j' },
	HELP_OPTION,
	VERSION_OPTION,
	{}
};

const struct command status_command = {
	.name = "status",
	.summary = "show what is active, and for the rest, why not",
	.arguments = "[--json]",
	.help = "Show which features are active, and for the rest, why not and what to do.\n"
		"It needs neither privileges nor the module, and changes nothing.\n"
		"\n"
		"Options:\n"
		"      --json     print one line of JSON\n",
	.options = status_options,
	.run = run_status,
};
