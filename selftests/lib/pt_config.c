// SPDX-License-Identifier: GPL-2.0
#include "pt_config.h"

const struct pt_field pt_fields[PT_NR_FIELDS] = {
	[PT_FIELD_PT]		= { "pt", 0, 1 },
	[PT_FIELD_CYC]		= { "cyc", 1, 1 },
	[PT_FIELD_PWR_EVT]	= { "pwr_evt", 4, 1 },
	[PT_FIELD_FUP_ON_PTW]	= { "fup_on_ptw", 5, 1, PT_PTW },
	[PT_FIELD_MTC]		= { "mtc", 9, 1 },
	[PT_FIELD_TSC]		= { "tsc", 10, 1 },
	[PT_FIELD_NORETCOMP]	= { "noretcomp", 11, 1 },
	[PT_FIELD_PTW]		= { "ptw", 12, 1 },
	[PT_FIELD_BRANCH]	= { "branch", 13, 1 },
	[PT_FIELD_MTC_PERIOD]	= { "mtc_period", 14, 4, PT_MTC },
	[PT_FIELD_CYC_THRESH]	= { "cyc_thresh", 19, 4, PT_CYC },
	[PT_FIELD_PSB_PERIOD]	= { "psb_period", 24, 4 },
	[PT_FIELD_EVENT]	= { "event", 31, 1 },
	[PT_FIELD_NOTNT]	= { "notnt", 55, 1 },
};
