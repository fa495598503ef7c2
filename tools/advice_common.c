// SPDX-License-Identifier: GPL-2.0
/* Advice that fits any feature which hooks the kernel. */
#include <string.h>

#include "feature.h"

static bool is_refused(const struct feature *feature)
{
	return feature->state == FEATURE_UNSUPPORTED && feature->reason;
}

void advise_on_btf(struct feature *feature, const struct host_kernel *kernel)
{
	if (!kernel->btf) {
		feature_rule_out(feature, "the kernel has no BTF");
		advise(&feature->advice, "no_btf",
		       "Without BTF, the module cannot check the kernel's layouts.",
		       "Boot a kernel built with CONFIG_DEBUG_INFO_BTF.");
	} else if (is_refused(feature) && strstr(feature->reason, "BTF")) {
		advise(&feature->advice, "btf_mismatch",
		       "This kernel's internals are not those that the module knows.",
		       "Use a newer pmuext, or report this output as a bug.");
	}
}

void advise_on_refusal(struct feature *feature)
{
	if (is_refused(feature) && !feature->advice)
		advise(&feature->advice, "refused",
		       "The module found that it cannot run safely here.",
		       "See dmesg.  Once the cause is gone, " RELOAD_MODULE ".");
}
