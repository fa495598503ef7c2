// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "ktap.h"
#include "module.h"
#include "pt_msr.h"

static const char *const names[PT_NR_REGISTERS] = {
	"pt.ctl", "pt.status", "pt.output_base", "pt.output_mask", "pt.cr3_match",
	"pt.addr0_a", "pt.addr0_b", "pt.addr1_a", "pt.addr1_b",
};

bool pt_msr_write(int cpu, uint32_t msr, uint64_t value)
{
	char path[32];
	bool written;
	int fd;

	module_require("msr");
	snprintf(path, sizeof(path), "/dev/cpu/%d/msr", cpu);
	fd = open(path, O_WRONLY | O_CLOEXEC);
	written = fd >= 0 && pwrite(fd, &value, sizeof(value), msr) == sizeof(value);
	if (fd < 0 || (!written && errno != EIO))
		ktap_bail("%s: %m", path);
	close(fd);
	return written;
}

struct pt_registers pt_registers_now(void)
{
	struct pt_registers registers;

	for (int cpu = 0; cpu < PT_NR_CPUS; cpu++) {
		for (int i = 0; i < PT_NR_REGISTERS; i++)
			registers.values[cpu][i] = machine_get(names[i], cpu);
	}
	return registers;
}

bool pt_registers_unchanged(const struct pt_registers *before)
{
	struct pt_registers now = pt_registers_now();
	bool same = true;

	for (int cpu = 0; cpu < PT_NR_CPUS; cpu++) {
		for (int i = 0; i < PT_NR_REGISTERS; i++) {
			if (now.values[cpu][i] == before->values[cpu][i])
				continue;
			ktap_diag("CPU %d: %s was %#lx, and is %#lx", cpu, names[i],
				  before->values[cpu][i], now.values[cpu][i]);
			same = false;
		}
	}
	return same;
}
