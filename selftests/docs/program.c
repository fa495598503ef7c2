// SPDX-License-Identifier: GPL-2.0
/* The "./program" of the manual's examples. */
#include <stdio.h>

int main(int argc, char **argv)
{
	for (int i = 0; i < argc + 1; i++)
		puts("hello");
	return 0;
}
