// SPDX-License-Identifier: GPL-2.0
/* Does base64_encode() have to be told the alphabet, and whether to pad? */
#include <linux/base64.h>

const int probe = BASE64_STD;
