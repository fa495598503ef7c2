// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "ktap.h"
#include "loader.h"
#include "module.h"
#include "options.h"

static const struct {
	const char *suffix;
	const char *program;
} unpackers[] = {
	{ ".xz", "xz" },
	{ ".zst", "zstd" },
	{ ".gz", "gzip" },
};

/* The first line that a command prints, or "". */
static char *first_line(const char *command)
{
	static char line[PATH_MAX];
	FILE *output = popen(command, "r");

	if (!output)
		ktap_bail("starting a shell: %m");
	if (!fgets(line, sizeof(line), output))
		line[0] = '\0';
	while (fgetc(output) != EOF)
		;
	pclose(output);
	line[strcspn(line, "\n")] = '\0';
	return line;
}

/* Returns a name for the module's plain contents, which lasts through exec. */
static const char *unpacked(const char *path)
{
	const char *suffix = strrchr(path, '.') ?: "";
	static char name[32];
	char command[64];

	for (size_t i = 0; i < ARRAY_SIZE(unpackers); i++) {
		if (strcmp(suffix, unpackers[i].suffix))
			continue;
		snprintf(name, sizeof(name), "/proc/self/fd/%d", memfd_create("pmuext.ko", 0));
		snprintf(command, sizeof(command), "%s -dc <\"$PMUEXT_KO\" >%s",
			 unpackers[i].program, name);
		if (setenv("PMUEXT_KO", path, 1) || system(command))
			ktap_skip_all("%s cannot unpack the module", unpackers[i].program);
		return name;
	}
	return path;
}

void loader_load(void)
{
	const char *complaint;
	int fd;

	if (!options.module) {
		complaint = first_line("modprobe pmuext 2>&1");
		if (!module_is_loaded("pmuext"))
			ktap_bail("%s; see 'pmuext status'", *complaint ? complaint : "modprobe failed");
		return;
	}
	fd = open(unpacked(options.module), O_RDONLY | O_CLOEXEC);
	if (fd < 0 || syscall(SYS_finit_module, fd, "", 0))
		ktap_bail("insmod: %m; see 'pmuext status'");
}

void loader_export(void)
{
	const char *path = options.module ?: first_line("modinfo -F filename pmuext");

	if (*path != '/')
		ktap_skip_all("modinfo does not find the module's file");
	setenv("PMUEXT_KO", unpacked(path), 1);
}
