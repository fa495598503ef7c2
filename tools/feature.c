// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "feature.h"
#include "text.h"
#include "util.h"

static const struct advisor {
	const char *feature;
	void (*advise)(struct feature *feature, const struct host *host);
} advisors[] = {
	{ "pebs_guest", advise_pebs_guest },
	{ "intel_pt", advise_intel_pt },
	{ "freeze_smi", advise_freeze_smi },
	{ "amd_iommu", advise_amd_iommu },
};

static const char *const state_names[] = {
	[FEATURE_UNKNOWN] = "unknown",
	[FEATURE_ACTIVE] = "active",
	[FEATURE_OFF] = "off",
	[FEATURE_UNSUPPORTED] = "unsupported",
};

static const char not_loaded[] = "the module is not loaded";

const char *feature_state_name(enum feature_state state)
{
	return state_names[state];
}

const char *feature_attribute(const struct feature *feature, const char *name)
{
	const struct feature_attribute *file;

	for (file = feature->attributes; file; file = file->next)
		if (!strcmp(file->name, name))
			return file->value;
	return NULL;
}

void feature_rule_out(struct feature *feature, const char *reason)
{
	if (feature->reason != not_loaded)
		return;
	feature->state = FEATURE_UNSUPPORTED;
	feature->reason = reason;
}

/* "STATE" or "STATE: REASON".  A line with another state is kept whole. */
static void parse_status(struct feature *feature, const char *line)
{
	size_t length = strcspn(line, ":");
	const char *reason = line + length + strspn(line + length, ": ");

	feature->reason = line;
	for (size_t state = 0; state < ARRAY_SIZE(state_names); state++) {
		if (strncmp(line, state_names[state], length) ||
		    state_names[state][length])
			continue;
		feature->state = state;
		feature->reason = *reason ? reason : NULL;
	}
}

static struct feature_attribute *read_attributes(const char *dir)
{
	struct feature_attribute *list = NULL, **tail = &list;

	for (char **name = sysfs_list(dir); name && *name; name++) {
		const char *value;

		if (!strcmp(*name, "status"))
			continue;
		value = sysfs_read(dir, *name);
		if (!value)
			continue;
		*tail = xreallocarray(NULL, 1, sizeof(**tail));
		**tail = (struct feature_attribute){ *name, value, NULL };
		tail = &(*tail)->next;
	}
	return list;
}

/* Each feature has a module parameter of the same name. */
static void advise_on_parameter(struct feature *feature)
{
	if (sysfs_read_switch("/sys/module/pmuext/parameters", feature->name) == NO)
		advise(&feature->advice, "disabled",
		       "A module parameter turns this feature off.",
		       xasprintf("Look for %s=0 in /etc/modprobe.d, and load pmuext without it.",
				 feature->name));
}

/* Returns NULL if /sys/kernel/pmuext/@name is no feature. */
static struct feature *read_feature(const char *name)
{
	char *dir = xasprintf(PMUEXT_SYSFS "/%s", name);
	const char *status = sysfs_read(dir, "status");
	int error = status ? 0 : errno;
	struct feature *feature = NULL;

	if (error != ENOENT && error != ENOTDIR) {
		feature = xreallocarray(NULL, 1, sizeof(*feature));
		*feature = (struct feature){ .name = name };
		if (status)
			parse_status(feature, status);
		else
			feature->reason = xasprintf("cannot read its status: %s",
						    strerror(error));
		feature->attributes = read_attributes(dir);
		advise_on_parameter(feature);
	}
	free(dir);
	return feature;
}

static struct feature *absent_feature(const char *name)
{
	struct feature *feature = xreallocarray(NULL, 1, sizeof(*feature));

	*feature = (struct feature){
		.name = name,
		.state = FEATURE_OFF,
		.reason = not_loaded,
	};
	if (sysfs_exists(PMUEXT_SYSFS)) {
		feature->reason = "the loaded module does not have it";
		advise(&feature->advice, "old_module",
		       "The loaded module is older than this command.",
		       "Install the module that came with it, and " RELOAD_MODULE ".");
	}
	return feature;
}

static void say_inactive(const struct feature *feature)
{
	text_say("%s is not active: %s", feature->name,
		 feature->reason ?: feature_state_name(feature->state));
}

struct feature *feature_require(const char *name)
{
	struct feature *feature = read_feature(name) ?: absent_feature(name);

	if (feature->state == FEATURE_ACTIVE)
		return feature;
	say_inactive(feature);
	fputs("Try 'pmuext status'.\n", stderr);
	exit(EXIT_FAILURE);
}

static const struct advisor *find_advisor(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(advisors); i++)
		if (!strcmp(name, advisors[i].feature))
			return &advisors[i];
	return NULL;
}

struct feature *feature_probe(const char *name, const struct host *host)
{
	struct feature *feature = read_feature(name) ?: absent_feature(name);

	find_advisor(name)->advise(feature, host);
	return feature;
}

void feature_require_with_advice(const char *name)
{
	struct feature *feature;
	struct host host;

	host_probe(&host);
	feature = feature_probe(name, &host);
	if (feature->state != FEATURE_ACTIVE)
		say_inactive(feature);
	else if (feature->advice)
		text_say("%s is active, but:", name);

	if (!host.module.loaded && feature->state != FEATURE_UNSUPPORTED)
		advice_print(stderr, advise_on_loading(&host));
	advice_print(stderr, feature->advice);
	if (feature->state != FEATURE_ACTIVE)
		exit(EXIT_FAILURE);
}

struct feature *features_probe(const struct host *host)
{
	struct feature *list = NULL, **tail = &list;
	char **names = sysfs_list(PMUEXT_SYSFS);

	if (!names && errno != ENOENT)
		err(EXIT_FAILURE, "cannot list " PMUEXT_SYSFS);

	for (size_t i = 0; i < ARRAY_SIZE(advisors); i++) {
		*tail = feature_probe(advisors[i].feature, host);
		tail = &(*tail)->next;
	}
	for (char **name = names; name && *name; name++) {
		*tail = find_advisor(*name) ? NULL : read_feature(*name);
		if (*tail)
			tail = &(*tail)->next;
	}
	return list;
}
