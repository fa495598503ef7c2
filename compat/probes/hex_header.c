// SPDX-License-Identifier: GPL-2.0
/* Is bin2hex() in a header of its own, which others no longer include? */
#include <linux/hex.h>
