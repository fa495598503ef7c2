// SPDX-License-Identifier: GPL-2.0
/* When KVM hands guests the PMU itself, each feature goes on working, or says why not. */
#include <errno.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "ktap.h"
#include "machine.h"
#include "module.h"
#include "pt_trace.h"
#include "sysfs.h"

static void load_kvm(bool mediated)
{
	module_remove("kvm_intel");
	/* The setting lives in kvm.ko, and outlasts kvm_intel. */
	if (system(mediated ? "modprobe kvm_intel enable_mediated_pmu=1" :
			      "modprobe kvm_intel enable_mediated_pmu=0"))
		ktap_bail("cannot load kvm_intel");
}

static void expect_text(const char *when, const char *file, const char *wanted)
{
	char text[256];

	sysfs_read(text, sizeof(text), PMUEXT_SYSFS "/%s", file);
	ktap_result(strstr(text, wanted), "%s: %s", when, text);
}

static void test_status(void)
{
	const char *refusal = "unsupported: the mediated vPMU";

	load_kvm(true);
	pmuext_load("");
	expect_text("loaded after such a KVM", "pebs_guest/status", refusal);
	load_kvm(false);
	expect_text("with KVM reloaded as usual", "pebs_guest/status", "active");
	load_kvm(true);
	expect_text("loaded before such a KVM", "pebs_guest/status", refusal);
}

/* A guest takes the PMU with its first vCPU, and keeps it until this process ends. */
static bool create_guest(void)
{
	int vm = ioctl(open("/dev/kvm", O_RDWR), KVM_CREATE_VM, 0);

	return !ioctl(vm, KVM_CREATE_IRQCHIP) && ioctl(vm, KVM_CREATE_VCPU, 0) >= 0;
}

/* KVM would refuse the VM, and perf the trace, if that had a counter which includes guests. */
static void test_beside_guest(void)
{
	struct perf_event_attr pt = pt_attr(pt_our_pmu());
	struct perf_event_attr cycles = event_attr_named("smm", "smm_cycles");
	struct perf_event_attr count = event_attr_named("smm", "smi_count");
	struct pt_trace trace;
	bool created;
	int fd;

	pt_trace_open(&trace, &pt, 16 * PT_PAGE, PT_STREAM);
	created = create_guest();
	pt_trace_enable(&trace);
	pt_trace_finish(&trace);
	ktap_result(created && trace.size, "such a guest can start while the host traces");
	pt_trace_close(&trace);
	pt_trace_free(&trace);

	fd = event_try_open(&count, ANY_TASK, 0);
	ktap_result(fd >= 0, "beside it, SMIs are counted");
	close(fd);
	ktap_result(event_try_open(&cycles, ANY_TASK, 0) == -EOPNOTSUPP, "but not timed");
	expect_text("the reason", "freeze_smi/last_rejection", "mediated vPMU");
}

int main(void)
{
	if (!machine_present())
		ktap_skip_all("is for the emulated machine: it reloads KVM, and stops the watchdog");

	/* Its counter includes guests, so KVM would refuse every one. */
	sysfs_write("0", "/proc/sys/kernel/nmi_watchdog");
	test_status();
	test_beside_guest();
	ktap_result(pmuext_unloads_soon(), "the module unloads");
	ktap_finish();
}
