/* SPDX-License-Identifier: GPL-2.0 */
/* The state of each feature: what the module says, or else what it would. */
#ifndef TOOLS_FEATURE_H
#define TOOLS_FEATURE_H

#include "advice.h"

enum feature_state {
	FEATURE_UNKNOWN,
	FEATURE_ACTIVE,
	FEATURE_OFF,
	FEATURE_UNSUPPORTED,
};

/* A file beside the feature's status. */
struct feature_attribute {
	const char *name;
	const char *value;
	struct feature_attribute *next;
};

struct feature {
	const char *name;
	enum feature_state state;
	/* NULL if active. */
	const char *reason;
	struct feature_attribute *attributes;
	struct advice *advice;
	struct feature *next;
};

/* The features that this command knows, then any others in the module. */
struct feature *features_probe(const struct host *host);

/* One of those that it knows. */
struct feature *feature_probe(const char *name, const struct host *host);

/* For a command that needs the feature: exits, saying why, unless it is active. */
struct feature *feature_require(const char *name);

/*
 * The same, with what status would advise, on standard error.  An active feature
 * can have advice too.
 */
void feature_require_with_advice(const char *name);

/* The text of a file beside its status, or NULL. */
const char *feature_attribute(const struct feature *feature, const char *name);

const char *feature_state_name(enum feature_state state);

/*
 * For an advisor: this machine cannot run the feature.  That becomes its state
 * unless the module has reported one.
 */
void feature_rule_out(struct feature *feature, const char *reason);

void advise_on_btf(struct feature *feature, const struct host_kernel *kernel);

/* Points to the kernel's log if no advice so far explains a refusal. */
void advise_on_refusal(struct feature *feature);

/* The advisors, one file each, listed in feature.c. */
void advise_pebs_guest(struct feature *feature, const struct host *host);
void advise_intel_pt(struct feature *feature, const struct host *host);
void advise_freeze_smi(struct feature *feature, const struct host *host);
void advise_amd_iommu(struct feature *feature, const struct host *host);

#endif
