// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "command.h"
#include "iommu_report.h"
#include "json.h"
#include "pci_lookup.h"
#include "sysfs.h"
#include "text.h"

#define ROW "%-16s%16s"

static const struct {
	const char *key, *label;
} counters[IOMMU_COUNTERS] = {
	[IOMMU_TRANSLATIONS] = { "translations", "Translations" },
	[IOMMU_HITS] = { "iotlb_hits", "IOTLB hits" },
	[IOMMU_MISSES] = { "iotlb_misses", "IOTLB misses" },
};

static bool is_estimate(const struct pmu_count *count)
{
	return count->running_ns && count->running_ns < count->enabled_ns;
}

/* Scaled to the whole time, as by perf.  A long double holds any count exactly. */
static uint64_t whole_count(const struct pmu_count *count)
{
	if (!is_estimate(count))
		return count->value;
	return MIN((long double)count->value * count->enabled_ns / count->running_ns + 0.5L,
		   UINT64_MAX);
}

static uint64_t elapsed_ns(const struct iommu_watch *watch)
{
	uint64_t longest = 0;

	for (int i = 0; i < IOMMU_COUNTERS; i++)
		longest = MAX(longest, watch->counts[i].enabled_ns);
	return longest;
}

struct hit_rate {
	/* Why there is none, or NULL. */
	const char *missing;
	double value;
	bool estimated;
};

static struct hit_rate hit_rate(const struct iommu_watch *watch)
{
	const struct pmu_count *hits = &watch->counts[IOMMU_HITS];
	const struct pmu_count *misses = &watch->counts[IOMMU_MISSES];
	double lookups = (double)whole_count(hits) + whole_count(misses);

	if (!hits->running_ns || !misses->running_ns)
		return (struct hit_rate){ .missing = "not counted" };
	if (!lookups)
		return (struct hit_rate){ .missing = "no lookups" };
	return (struct hit_rate){
		.value = whole_count(hits) / lookups,
		.estimated = is_estimate(hits) || is_estimate(misses),
	};
}

static void print_pmus(const struct iommu_pmu *pmus)
{
	const struct iommu_device *device;

	for (const struct iommu_pmu *pmu = pmus; pmu; pmu = pmu->next) {
		text_line(stdout, "%s: IOMMU %s, %s mode, %u counter%s, CPU %s", pmu->name,
			  pmu->address, pmu->mode, pmu->counters, plural(pmu->counters),
			  pmu->cpumask);
		for (device = pmu->devices; device; device = device->next)
			text_line(stdout, "  %s  devid=0x%04x", device->address, device->devid);
		if (pmu->next)
			putchar('\n');
	}
}

static void print_event(const struct iommu_device *device)
{
	text_line(stdout, "%s", iommu_perf_event(device, IOMMU_TRANSLATIONS_EVENT));
}

static void print_count(const char *label, const struct pmu_count *count)
{
	if (!count->running_ns)
		printf(ROW "  its counter was dead, or never had a turn\n", label, "not counted");
	else if (is_estimate(count))
		printf(ROW "  estimated from %.1f%% of the time\n", label,
		       xasprintf("~%" PRIu64, whole_count(count)),
		       MIN(100.0 * count->running_ns / count->enabled_ns, 99.9));
	else
		printf(ROW "\n", label, xasprintf("%" PRIu64, count->value));
}

static bool is_passed_through(const struct iommu_device *device)
{
	const char *type = sysfs_read(xasprintf(PCI_SYSFS "/%s/iommu_group", device->address),
				      "type");

	return type && !strcmp(type, "identity");
}

static void print_counts(const struct iommu_watch *watch)
{
	const struct iommu_device *device = watch->device;
	struct hit_rate rate = hit_rate(watch);
	bool estimated = false;

	text_line(stdout, "%s on %s, in %.3f s", device->address, device->pmu->name,
		  elapsed_ns(watch) / NS_PER_S);
	putchar('\n');
	for (int i = 0; i < IOMMU_COUNTERS; i++) {
		print_count(counters[i].label, &watch->counts[i]);
		estimated |= is_estimate(&watch->counts[i]);
	}
	printf(ROW "\n", "IOTLB hit rate",
	       rate.missing ?: xasprintf("%s%.2f%%", rate.estimated ? "~" : "", 100 * rate.value));
	if (estimated)
		puts("\nEstimates hold for steady traffic.  A burst can be missed, or overrated.");
	if (rate.missing && is_passed_through(device))
		puts("\nIts IOMMU group is of type identity, as with iommu=pt: its DMA is not remapped.");
}

const struct iommu_report iommu_text_report = { print_pmus, print_event, print_counts };

static void write_pmu(struct json *json, const struct iommu_pmu *pmu)
{
	json_begin_object(json, NULL);
	json_string(json, "name", pmu->name);
	json_string(json, "pci_address", pmu->address);
	json_string(json, "mode", pmu->mode);
	json_uint(json, "counters", pmu->counters);
	json_string(json, "cpumask", pmu->cpumask);
	json_begin_array(json, "devices");
	for (const struct iommu_device *device = pmu->devices; device; device = device->next) {
		json_begin_object(json, NULL);
		json_string(json, "pci_address", device->address);
		json_uint(json, "devid", device->devid);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

static void write_pmus(const struct iommu_pmu *pmu)
{
	struct json json = begin_json_report();

	json_begin_array(&json, "pmus");
	for (; pmu; pmu = pmu->next)
		write_pmu(&json, pmu);
	json_end_array(&json);
	json_end_object(&json);
}

static void write_device(struct json *json, const struct iommu_device *device)
{
	json_string(json, "pci_address", device->address);
	json_string(json, "pmu", device->pmu->name);
	json_uint(json, "devid", device->devid);
	json_string(json, "event", iommu_perf_event(device, IOMMU_TRANSLATIONS_EVENT));
	json_begin_array(json, "shared_with");
	for (const struct iommu_device *other = device->pmu->devices; other; other = other->next)
		if (iommu_shares_devid(device, other))
			json_string(json, NULL, other->address);
	json_end_array(json);
}

static void write_event(const struct iommu_device *device)
{
	struct json json = begin_json_report();

	write_device(&json, device);
	json_end_object(&json);
}

static void write_count(struct json *json, const char *key, const struct pmu_count *count)
{
	json_begin_object(json, key);
	if (count->running_ns)
		json_uint(json, "value", whole_count(count));
	else
		json_null(json, "value");
	json_bool(json, "estimated", is_estimate(count));
	json_uint(json, "enabled_ns", count->enabled_ns);
	json_uint(json, "running_ns", count->running_ns);
	json_end_object(json);
}

static void write_counts(const struct iommu_watch *watch)
{
	struct json json = begin_json_report();
	struct hit_rate rate = hit_rate(watch);

	write_device(&json, watch->device);
	json_uint(&json, "elapsed_ns", elapsed_ns(watch));
	for (int i = 0; i < IOMMU_COUNTERS; i++)
		write_count(&json, counters[i].key, &watch->counts[i]);

	json_begin_object(&json, "iotlb_hit_rate");
	if (rate.missing)
		json_null(&json, "value");
	else
		json_double(&json, "value", rate.value);
	json_bool(&json, "estimated", rate.estimated);
	json_end_object(&json);
	json_end_object(&json);
}

const struct iommu_report iommu_json_report = { write_pmus, write_event, write_counts };
