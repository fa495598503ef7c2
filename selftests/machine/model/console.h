/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's log, kept in console.log in the working directory. */
#ifndef MODEL_CONSOLE_H
#define MODEL_CONSOLE_H

void console_init(void);
void console_reopen(void);
void console_flush(void);
/* Adds a line of the model's own. */
void console_note(const char *text);

#endif /* MODEL_CONSOLE_H */
