// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <unistd.h>

#include "sysfs.h"
#include "user.h"

static char old_paranoid[8];

/* An effective user other than root has no capability. */
void user_drop_privilege_at(int paranoid)
{
	char level[16];

	snprintf(level, sizeof(level), "%d", paranoid);
	if (sysfs_read(old_paranoid, sizeof(old_paranoid), PARANOID) ||
	    sysfs_write(level, PARANOID) || seteuid(NOBODY))
		ktap_bail("dropping privilege: %m");
}

void user_regain_privilege(void)
{
	if (seteuid(0) || sysfs_write(old_paranoid, PARANOID))
		ktap_bail("regaining privilege: %m");
}
