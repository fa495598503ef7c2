// SPDX-License-Identifier: GPL-2.0
/* pmuext iommu: which IOMMU serves a device, and what it does for it. */
#include <stdlib.h>
#include <string.h>

#include "child.h"
#include "command.h"
#include "iommu_report.h"
#include "pci_lookup.h"
#include "text.h"

struct request {
	const struct iommu_report *report;
	/* NULL if not given. */
	const char *device;
	char **command;
};

/* Returns whether they ended with "--". */
static bool take_options(struct request *request, int argc, char **argv)
{
	optind = 0;
	while (next_option(argc, argv) == 'j')
		request->report = &iommu_json_report;
	return optind > 1 && !strcmp(argv[optind - 1], "--");
}

/* The "--" is required, or a second device would be run as a command. */
static void parse_request(struct request *request, int argc, char **argv)
{
	bool dashes_first = take_options(request, argc, argv);

	if (optind == argc)
		return;
	request->device = argv[optind];
	argc -= optind;
	argv += optind;
	if (dashes_first && argc > 1 && strcmp(argv[1], "--"))
		usage_error("a device is missing before", "--");

	if (take_options(request, argc, argv)) {
		if (optind == argc)
			usage_error("a command is missing after", "--");
		request->command = argv + optind;
	} else if (optind < argc) {
		usage_error("a command needs '--' before it; unexpected argument", argv[optind]);
	}
}

static void warn_of_sharing(const struct iommu_device *device)
{
	const char *others = NULL;

	for (const struct iommu_device *other = device->pmu->devices; other; other = other->next)
		if (iommu_shares_devid(device, other))
			others = list_append(others, other->address);
	if (others)
		text_say("%s shares its devid with %s, whose traffic is counted too",
			 device->address, others);
}

static __noreturn void watch_command(const struct request *request,
				     const struct iommu_device *device)
{
	struct iommu_watch watch;
	struct child child;

	iommu_watch_start(&watch, device);
	child_launch(&child, request->command);
	while (!child_wait(&child, NULL))
		;
	iommu_watch_stop(&watch);
	request->report->counts(&watch);
	child_mimic_end(&child);
}

static int run_iommu(int argc, char **argv)
{
	struct request request = { .report = &iommu_text_report };
	const struct iommu_device *device;
	const struct iommu_pmu *pmus;

	parse_request(&request, argc, argv);
	pmus = iommu_pmus_read();
	if (!request.device) {
		request.report->pmus(pmus);
		return EXIT_SUCCESS;
	}

	device = iommu_find_device(pmus, pci_lookup(request.device));
	warn_of_sharing(device);
	if (request.command)
		watch_command(&request, device);
	request.report->event(device);
	return EXIT_SUCCESS;
}

static const struct option iommu_options[] = {
	{ "json", no_argument, NULL, 'j' },
	HELP_OPTION,
	VERSION_OPTION,
	{}
};

const struct command iommu_command = {
	.name = "iommu",
	.summary = "find a device's AMD IOMMU, and count its translations",
	.arguments = "[--json] [DEVICE [-- COMMAND [ARGUMENT]...]]",
	.help = "List the AMD IOMMUs' PMUs, print the perf event for just one DEVICE, or count\n"
		"its translations and IOTLB hit rate while COMMAND runs:\n"
		"\n"
		"  pmuext iommu\n"
		"  perf stat -a -I 1000 -e \"$(pmuext iommu eth0)\"\n"
		"  pmuext iommu /dev/nvme0n1 -- sleep 10\n"
		"\n"
		"DEVICE is a PCI address, a network interface or a block device.  All its traffic\n"
		"is counted, whichever task causes it, and that needs root.  Signals and the exit\n"
		"status are passed on.\n"
		"\n"
		"Options:\n"
		"      --json     print one line of JSON\n",
	.options = iommu_options,
	.run = run_iommu,
};
