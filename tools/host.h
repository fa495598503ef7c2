/* SPDX-License-Identifier: GPL-2.0 */
/* What any user can learn about this machine, with or without the module. */
#ifndef TOOLS_HOST_H
#define TOOLS_HOST_H

#include <stdbool.h>

#include "sysfs.h"

/* A string is NULL when unknown. */
struct host {
	struct host_kernel {
		char *release;
		char *lockdown;
		bool btf;
		bool signed_modules_only;
		bool modules_disabled;
		enum answer ftrace_enabled;
	} kernel;

	struct host_cpu {
		char *vendor;
		char *name;
		unsigned int family, model, stepping;
		/* Intel's architectural PMU version; 0 if there is none. */
		unsigned int perfmon;
		bool intel, hybrid, pebs, pt, vmx;
		bool virtual;
	} cpu;

	struct host_kvm {
		bool intel_loaded;
		enum answer enable_pmu;
		/* Only those who may open /dev/kvm can ask. */
		enum answer offers_pebs;
	} kvm;

	struct host_module {
		bool loaded;
		/* modprobe would find it for the running kernel. */
		bool installed;
		char *version;
	} module;
};

/* Changes nothing, and causes no module to be loaded. */
void host_probe(struct host *host);

#endif
