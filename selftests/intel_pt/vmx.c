// SPDX-License-Identifier: GPL-2.0
/* On a CPU that cannot trace in VMX operation, KVM comes and goes. */
#include <errno.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "ktap.h"
#include "module.h"
#include "pt_scenes.h"

static struct pt_scene scene = { .size = 32 * PT_PAGE };
static int vm;

/* Some kernels do VMXON when KVM loads, and others for the first VM. */
static void vmx_on(void)
{
	int kvm;

	module_require("kvm_intel");
	kvm = open("/dev/kvm", O_RDWR | O_CLOEXEC);
	vm = ioctl(kvm, KVM_CREATE_VM, 0);
	if (vm < 0)
		ktap_bail("creating a VM: %m");
	close(kvm);
}

static void vmx_off(void)
{
	close(vm);
	module_remove("kvm_intel");
}

static void check_refusal(const char *when)
{
	ktap_result(event_try_open(&scene.attr, THIS_TASK, ANY_CPU) == -EBUSY &&
		    !strcmp(pt_last_rejection(),
			    "busy: CPU 0 is in VMX operation, where it cannot trace"),
		    "%s, an event is refused with the reason", when);
}

static void test_vmxon_during_trace(void)
{
	bool before, during, after;
	uint64_t faults;

	pt_scene_begin(&scene, PT_STREAM);
	before = pt_work(PT_PAGE);
	vmx_on();
	/* Only now: as it loads, KVM tries registers that may not exist. */
	faults = machine_get("pt.faults", MACHINE_ALL_CPUS);
	during = pt_work(PT_PAGE);
	usleep(100);
	during |= pt_work(PT_PAGE);
	ktap_result(machine_get("pt.faults", MACHINE_ALL_CPUS) == faults,
		    "in VMX operation, a traced task switches with no fault");

	check_refusal("after that");
	vmx_off();
	after = pt_work(PT_PAGE);
	pt_scene_end(&scene);

	ktap_result(before && !during && after, "the trace stops at VMXON, and resumes at VMXOFF");
	ktap_result(scene.trace.partial && pt_audit_sound(&scene.trace, 0), "the gap is flagged");
}

int main(void)
{
	pt_setup();
	vmx_on();
	machine_set("pt.no_vmx", MACHINE_ALL_CPUS, 1);
	pmuext_load_feature("intel_pt");
	scene.attr = pt_attr(pt_our_pmu());
	check_refusal("loaded in VMX operation");

	/* A probe made then would have found that every write faults. */
	vmx_off();
	ktap_result(pt_traces_well(&scene.attr), "after VMXOFF it traces");

	test_vmxon_during_trace();
	ktap_finish();
}
