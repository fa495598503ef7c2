// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "advice_pinned.h"
#include "guest_name.h"
#include "guest_option.h"
#include "guest_process.h"
#include "pinned_check.h"
#include "pinned_settings.h"
#include "text.h"

#define SEE_STATUS	"See 'pmuext status'."
#define USE_HOST_CPU	"Start QEMU with -cpu host,migratable=no."
#define USE_TDP_MMU	"Load kvm with tdp_mmu=1 and kvm_intel with ept=1, and start the VM again."
#define LOCK_RAM	"Start QEMU with -overcommit mem-lock=on, or back all RAM with hugetlbfs.  " \
			"libvirt: <memoryBacking><locked/></memoryBacking>."

static struct pinned_verdict yes(const char *detail)
{
	return (struct pinned_verdict){ .holds = YES, .detail = detail };
}

static struct pinned_verdict unknown(const char *detail)
{
	return (struct pinned_verdict){ .holds = UNKNOWN, .detail = detail };
}

static struct pinned_verdict no(const char *cause, const char *detail, const char *remedy)
{
	return (struct pinned_verdict){ NO, detail, cause, remedy };
}

static const char *why_unseen(const struct pinned_check *check)
{
	if (check->allowed == UNKNOWN)
		return "only root can see this";
	return check->process ? "no vCPU has run since it was allowed" :
				"the module looks only at allowed processes";
}

static struct pinned_verdict judge_feature(const struct pinned_check *check)
{
	const struct feature *feature = check->module.feature;
	const char *reason = feature->reason ?: "the module has no pinned guest PEBS for this CPU";

	if (check->module.mode == PINNED_NOT_NEEDED)
		return yes("this CPU needs no parameter");
	if (check->module.mode == PINNED_AVAILABLE &&
	    (feature->state == FEATURE_ACTIVE || pinned_awaits_reload(feature)))
		return yes("pinned_guest_pebs is on");
	if (feature->state == FEATURE_UNKNOWN)
		return unknown(reason);
	if (feature->state == FEATURE_UNSUPPORTED && feature->advice)
		return no("unavailable", reason, feature->advice->remedy);
	if (!check->module.host.module.loaded && pinned_suits_cpu(&check->module.host.cpu))
		return no("unavailable", reason, "As root, " OPT_IN ".");
	return no("unavailable", reason, SEE_STATUS);
}

static struct pinned_verdict judge_kvm_intel(const struct pinned_check *check)
{
	const struct pinned_module *module = &check->module;

	if (!module->host.kvm.intel_loaded)
		return no("kvm_not_loaded", "it is not loaded",
			  "As root, run 'modprobe kvm_intel', after pmuext.");
	if (pinned_awaits_reload(module->feature))
		return no("kvm_reload_needed", "it was loaded before pmuext",
			  "As root, " RELOAD_KVM ".");
	if (module->mode == PINNED_UNAVAILABLE || module->feature->state != FEATURE_ACTIVE)
		return unknown("it is loaded, but may need a reload after pmuext");
	return yes(module->mode == PINNED_AVAILABLE ? "loaded after pmuext" : "loaded");
}

static struct pinned_verdict judge_kvm_pmu(const struct pinned_check *check)
{
	enum answer enabled = check->module.host.kvm.enable_pmu;

	if (enabled == NO)
		return no("kvm_pmu_disabled", "kvm.enable_pmu is off", ENABLE_KVM_PMU);
	return enabled == YES ? yes("kvm.enable_pmu is on") : unknown("kvm.enable_pmu is not there");
}

static struct pinned_verdict judge_vm(const struct pinned_check *check)
{
	struct guest_process process = { .pid = check->pid };
	enum answer holds = guest_holds_vm(&process);

	if (holds == NO)
		return no("no_vm", "the process holds no KVM VM",
			  "Name the VMM's own process, as 'pmuext guests' lists it.  QEMU needs -accel kvm.");
	if (holds == UNKNOWN)
		return unknown("only root can look into this process");
	return yes(xasprintf("%u vCPU%s", process.vcpus, plural(process.vcpus)));
}

/* Under KVM, "max" is the host's model too. */
static struct pinned_verdict judge_cpu_option(const char *value)
{
	const char *detail = xasprintf("-cpu %s", value);
	const char *model = xasprintf("%.*s", (int)strcspn(value, ","), value);

	if ((strcmp(model, "host") && strcmp(model, "max")) ||
	    guest_option_switch(value, "migratable") != NO)
		return no("cpu_model", detail, USE_HOST_CPU);
	if (guest_option_switch(value, "pmu") == NO)
		return no("guest_pmu_off", detail, "Give -cpu pmu=on.  libvirt: <pmu state='on'/>.");
	return yes(detail);
}

static struct pinned_verdict judge_cpu_model(const struct pinned_check *check)
{
	const char *last = NULL;

	if (!guest_is_qemu(check->pid))
		return unknown("not QEMU; it needs the like of -cpu host,migratable=no");
	for (char **value = guest_option_values(check->pid, "cpu"); *value; value++)
		last = *value;
	return last ? judge_cpu_option(last) : no("cpu_model", "QEMU has no -cpu", USE_HOST_CPU);
}

static struct pinned_verdict judge_allowed(const struct pinned_check *check)
{
	if (check->allowed == NO)
		return no("not_allowed", "root has not allowed this process",
			  xasprintf("If you trust the guest, run 'pmuext pinned allow %d' as root.",
				    check->pid));
	return check->allowed == YES ? yes("root has allowed it") : unknown(why_unseen(check));
}

/* Once the module has seen the VM, its word counts: a VM keeps the MMU that it began with. */
static struct pinned_verdict judge_mmu(const struct pinned_check *check)
{
	enum answer ept = sysfs_read_switch("/sys/module/kvm_intel/parameters", "ept");
	enum answer tdp_mmu = sysfs_read_switch(KVM_PARAMETERS, "tdp_mmu");

	if (pinned_has(check->process, PINNED_MMU))
		return no("mmu", "KVM uses another MMU for this VM", USE_TDP_MMU);
	if (pinned_has_run(check->process))
		return yes("KVM uses both for this VM");
	if (ept == NO || tdp_mmu == NO)
		return no("mmu", ept == NO ? "kvm_intel.ept is off" : "kvm.tdp_mmu is off",
			  USE_TDP_MMU);
	if (ept == YES && tdp_mmu == YES)
		return yes("kvm_intel.ept and kvm.tdp_mmu are on");
	return unknown("kvm_intel.ept or kvm.tdp_mmu is not there");
}

/* /proc does not tell how much RAM the guest has, nor whether that is what is locked. */
static struct pinned_verdict guess_locked(pid_t pid)
{
	static const char *const keys[] = { "VmLck", "VmPin", "HugetlbPages" };
	const char *figures = NULL;
	bool seen = false;

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		long long kb = guest_status_number(pid, keys[i]);

		seen |= kb >= 0;
		if (kb > 0)
			figures = list_append(figures, xasprintf("%s %lld kB", keys[i], kb));
	}
	if (!seen)
		return unknown("/proc shows no memory for this process");
	if (!figures)
		return no("unlocked", "the process has no locked, pinned or hugetlb memory", LOCK_RAM);
	return unknown(xasprintf("%s, which may or may not cover the guest's RAM", figures));
}

static struct pinned_verdict judge_locked(const struct pinned_check *check)
{
	const struct pinned_process *process = check->process;

	if (!pinned_has_run(process))
		return guess_locked(check->pid);
	if (!pinned_has(process, PINNED_UNLOCKED))
		return yes(xasprintf("all %llu kB", process->ram_kb));
	if (process->unlocked_kb >= process->ram_kb)
		return no("unlocked", xasprintf("none of its %llu kB", process->ram_kb), LOCK_RAM);
	return no("partly_locked",
		  xasprintf("only %llu of %llu kB; %llu kB are unlocked",
			    process->ram_kb - process->unlocked_kb, process->ram_kb,
			    process->unlocked_kb), LOCK_RAM);
}

static struct pinned_verdict judge_logging(const struct pinned_check *check)
{
	if (pinned_has(check->process, PINNED_LOGGED))
		return no("logged", "KVM logs writes to some of its RAM",
			  "Start QEMU with -vga none, and end any live migration.");
	return pinned_has_run(check->process) ? yes("no RAM is logged") : unknown(why_unseen(check));
}

static struct pinned_verdict judge_mapping(const struct pinned_check *check)
{
	const struct pinned_process *process = check->process;

	if (pinned_has(process, PINNED_NESTED))
		return no("nested", "the guest has turned VMX on, and may run guests of its own",
			  "In the guest, unload kvm_intel.  Or add vmx=off to QEMU's -cpu.");
	if (pinned_has(process, PINNED_STUCK))
		return no("stuck", "some page cannot be mapped writable",
			  "Look for a hole or a read-only part in the VMM's RAM, or a mediated GPU.");
	if (pinned_has(process, PINNED_UNMAPPED))
		return no("unmapped", "its RAM is not yet all faulted in",
			  process->known != 1U << PINNED_UNMAPPED || process->unknown ?
			  "Meet the other preconditions; the module then fills the mapping." :
			  "Wait: the module fills the mapping while a vCPU runs.");
	if (!pinned_has_run(process))
		return unknown(why_unseen(check));
	if (pinned_has(process, PINNED_MMU))
		return unknown("that needs EPT with the TDP MMU");
	return yes("EPT maps all its RAM");
}

static const struct rule {
	const char *id, *label;
	struct pinned_verdict (*judge)(const struct pinned_check *check);
	/* Whether it also applies where no permission is needed. */
	bool everywhere;
} rules[] = {
	{ "feature", "CPU and parameter", judge_feature, true },
	{ "kvm_intel", "kvm_intel", judge_kvm_intel, true },
	{ "kvm_pmu", "KVM's guest PMU", judge_kvm_pmu, true },
	{ "vm", "Has a VM", judge_vm, true },
	{ "cpu_model", "Guest's CPU model", judge_cpu_model, true },
	{ "allowed", "Allowed", judge_allowed, false },
	{ "mmu", "EPT with the TDP MMU", judge_mmu, false },
	{ "locked", "RAM locked", judge_locked, false },
	{ "no_logging", "No dirty logging", judge_logging, false },
	{ "mapped", "Mapping whole", judge_mapping, false },
};

static void add_condition(struct pinned_check *check, const char *id, const char *label,
			  struct pinned_verdict verdict)
{
	check->conditions = xreallocarray(check->conditions, check->count + 1,
					  sizeof(*check->conditions));
	check->conditions[check->count++] = (struct pinned_condition){ id, label, verdict };
	check->failed += verdict.holds == NO;
	check->unknown += verdict.holds == UNKNOWN;
}

static enum answer find_process(struct pinned_check *check)
{
	struct pinned_process *process = NULL;

	if (check->module.mode == PINNED_AVAILABLE && !pinned_read(&process))
		return UNKNOWN;
	while (process && process->pid != check->pid)
		process = process->next;
	check->process = process;
	return process ? YES : NO;
}

void pinned_check(struct pinned_check *check, pid_t pid)
{
	bool needed;

	*check = (struct pinned_check){ .pid = guest_status_number(pid, "Tgid") };
	if (check->pid < 0)
		text_fail("cannot check %d: /proc shows no such process", pid);
	check->name = guest_name(check->pid);
	pinned_probe(&check->module);
	check->allowed = find_process(check);
	needed = check->module.mode != PINNED_NOT_NEEDED;

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (needed || rules[i].everywhere)
			add_condition(check, rules[i].id, rules[i].label, rules[i].judge(check));
	if (check->process && check->process->unknown)
		add_condition(check, "other", "No other obstacle",
			      no("unknown_obstacle", check->process->unknown,
				 "The loaded module is newer than this command: use the one that came with it."));
	if (needed)
		check->advice = pinned_advise_on_settings(check->pid);
}
