/* SPDX-License-Identifier: GPL-2.0 */
/* What stands between a Skylake or Cascade Lake server and PEBS for pinned guests. */
#ifndef TOOLS_ADVICE_PINNED_H
#define TOOLS_ADVICE_PINNED_H

#include "feature.h"

#define RELOAD_KVM	"stop all VMs, and run 'rmmod kvm_intel; modprobe kvm_intel'"
#define OPT_IN		"load pmuext with pinned_guest_pebs=1, then reload kvm_intel"

/* Whether this is a CPU that pinned_guest_pebs is for. */
bool pinned_suits_cpu(const struct host_cpu *cpu);

/* Whether the parameter is on, but KVM has yet to learn of it. */
bool pinned_awaits_reload(const struct feature *feature);

/* Returns whether KVM's offer of PEBS depends on the module here. */
bool advise_on_pinned(struct feature *feature, const struct host *host);

#endif
