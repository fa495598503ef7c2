// SPDX-License-Identifier: GPL-2.0
/*
 * Just enough of a UART for the kernel's early console.  The emulator's own
 * keeps to the baud rate, at thousands of instructions for each character.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "bochs.h"
#include "console.h"

#define UART_DATA		0x3f8
#define UART_LINE_CONTROL	0x3fb
#define UART_LINE_STATUS	0x3fd
#define UART_LAST		0x3ff

#define CONTROL_DIVISOR_LATCH	BIT(7)
#define STATUS_IDLE		(BIT(5) | BIT(6))

static FILE *log_file;
static bool setting_divisor;

static u32 uart_read(void *unused, u32 port, u32 size)
{
	return port == UART_LINE_STATUS ? STATUS_IDLE : 0;
}

static void uart_write(void *unused, u32 port, u32 value, u32 size)
{
	if (port == UART_LINE_CONTROL)
		setting_divisor = value & CONTROL_DIVISOR_LATCH;
	else if (port == UART_DATA && !setting_divisor && value != '\r')
		fputc(value, log_file);
}

void console_reopen(void)
{
	if (log_file)
		fclose(log_file);
	log_file = fopen("console.log", "w");
	if (!log_file)
		err(EXIT_FAILURE, "console.log");
	setlinebuf(log_file);
}

void console_init(void)
{
	console_reopen();
	bochs_claim_ports(UART_DATA, UART_LAST, uart_read, uart_write);
}

void console_flush(void)
{
	fflush(log_file);
}

void console_note(const char *text)
{
	fprintf(log_file ?: stderr, "MODEL: %s\n", text);
}
