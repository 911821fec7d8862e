/* SPDX-License-Identifier: GPL-2.0 */
/* Showing names and paths, which can hold any bytes, without letting them command a terminal. */
#ifndef __PERF_SNAPSHOT_BASE_ESCAPE_H
#define __PERF_SNAPSHOT_BASE_ESCAPE_H

#include <stdio.h>
#include <linux/types.h>

/* The length of the character at @s if it is printable UTF-8, or else 0. */
size_t snapshot_escape__printable(const u8 *s, size_t left);

/* Print text for a person, with other bytes as \xNN. */
void snapshot_escape__print(FILE *fp, const char *text);

/* Print the path of a command's output as a line. It is escaped only for a terminal. */
void snapshot_escape__print_path(const char *path);

/* Print one word of a command, for a shell. */
void snapshot_escape__print_word(FILE *fp, const char *text);

/* Text for a message, which can neither end its line nor start another. */
struct snapshot_escaped {
	char s[1024];	/* the text, cut if it is long */
};

struct snapshot_escaped snapshot_escaped(const char *text);

#endif /* __PERF_SNAPSHOT_BASE_ESCAPE_H */
