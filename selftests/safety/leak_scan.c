// SPDX-License-Identifier: GPL-2.0
/* The scan with which other tests end, for planted.sh to see it fail. */
#include "ktap.h"
#include "leaks.h"

int main(void)
{
	leaks_check();
	ktap_finish();
}
