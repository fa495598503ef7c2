// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "advice_pinned.h"
#include "util.h"

/* Cascade Lake and Cooper Lake are later steppings of it. */
#define MODEL_SKYLAKE_SERVER 0x55

static const struct advice opt_in = {
	.id = "pinned_off",
	.problem = "On this CPU, guest PEBS is experimental, for trusted guests with locked RAM, and off by default.",
	.remedy = "To use it, " OPT_IN ".  KVM then offers PEBS until kvm_intel is reloaded again.",
};

static const struct refusal {
	/* A part of the module's reason. */
	const char *words;
	const struct advice *advice;
} refusals[] = {
	{ "needs pinned_guest_pebs=1", &opt_in },
	{ "does not isolate PEBS", &(const struct advice){
		.id = "no_isolation",
		.problem = "This CPU may write a PEBS record on the wrong side of a VM entry or exit.",
		.remedy = "Update its microcode, and " RELOAD_MODULE ".  If that does not help, use another CPU.",
	} },
	{ "another tracer redirects it", &(const struct advice){
		.id = "hook_clash",
		.problem = "The module must redirect a kernel function that something else already does.",
		.remedy = "Remove that livepatch (see /sys/kernel/livepatch) or tracer, and " RELOAD_MODULE ".",
	} },
	{ "needs kvm_intel as a module", &(const struct advice){
		.id = "kvm_built_in",
		.problem = "KVM decides whether to offer PEBS as kvm_intel starts, which here is at boot.",
		.remedy = "Boot a kernel built with CONFIG_KVM_INTEL=m.",
	} },
};

bool pinned_suits_cpu(const struct host_cpu *cpu)
{
	return cpu->intel && cpu->pebs && cpu->family == 6 && cpu->model == MODEL_SKYLAKE_SERVER;
}

static bool reason_has(const struct feature *feature, const char *words)
{
	return feature->reason && strstr(feature->reason, words);
}

bool pinned_awaits_reload(const struct feature *feature)
{
	return feature->state == FEATURE_OFF && reason_has(feature, "reload kvm_intel");
}

/* Without the module, this is a prediction. */
static const struct advice *find_refusal(const struct feature *feature, const struct host *host)
{
	if (!host->module.loaded)
		return pinned_suits_cpu(&host->cpu) ? &opt_in : NULL;
	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++)
		if (reason_has(feature, refusals[i].words))
			return refusals[i].advice;
	return NULL;
}

bool advise_on_pinned(struct feature *feature, const struct host *host)
{
	const struct advice *refusal = find_refusal(feature, host);
	bool reload = pinned_awaits_reload(feature);
	bool running = sysfs_exists(PINNED_SYSFS);

	if (refusal)
		advise(&feature->advice, refusal->id, refusal->problem, refusal->remedy);
	if (reload && host->kvm.intel_loaded)
		advise(&feature->advice, "kvm_reload_needed",
		       "kvm_intel was loaded before pmuext, so KVM offers guests no PEBS yet.",
		       "As root, " RELOAD_KVM ".  KVM then offers PEBS until the next reload, even without pmuext.");
	if (!running && pinned_suits_cpu(&host->cpu) && host->kvm.offers_pebs == YES)
		advise(&feature->advice, "kvm_offer_stale",
		       "KVM keeps offering PEBS until kvm_intel is reloaded, but guests get no records.",
		       "To withdraw the offer, " RELOAD_KVM ".");
	return refusal || reload || running;
}
