// SPDX-License-Identifier: GPL-2.0
/* Keeping other people's bytes from being taken for terminal commands. */
#include <string.h>
#include <unistd.h>

#include "snapshot/base/escape.h"

size_t snapshot_escape__printable(const u8 *s, size_t left)
{
	/* Lower codes are overlong encodings or, from 0x80 to 0x9f, the C1 controls. */
	static const u32 least[] = { [2] = 0xa0, [3] = 0x800, [4] = 0x10000 };
	size_t len = *s >= 0xf0 ? 4 : *s >= 0xe0 ? 3 : 2;
	u32 code = *s & (0x7f >> len);

	if (*s < 0x80)
		return *s >= ' ' && *s != 0x7f;
	if (*s < 0xc0 || *s >= 0xf8 || len > left)
		return 0;

	for (size_t i = 1; i < len; i++) {
		if ((s[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (s[i] & 0x3f);
	}
	return code < least[len] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000) ? 0 : len;
}

void snapshot_escape__print(FILE *fp, const char *text)
{
	const u8 *s = (const u8 *)text, *end = s + strlen(text);

	while (s < end) {
		size_t step = snapshot_escape__printable(s, end - s);

		if (step)
			fwrite(s, 1, step, fp);
		else
			fprintf(fp, "\\x%02x", *s);
		s += step ?: 1;
	}
}

void snapshot_escape__print_path(const char *path)
{
	if (isatty(STDOUT_FILENO))
		snapshot_escape__print(stdout, path);
	else
		fputs(path, stdout);
	putchar('\n');
}

struct snapshot_escaped snapshot_escaped(const char *text)
{
	struct snapshot_escaped escaped = { };
	FILE *fp = fmemopen(escaped.s, sizeof(escaped.s) - 1, "w");

	if (fp) {
		snapshot_escape__print(fp, text);
		fclose(fp);
	}
	return escaped;
}

void snapshot_escape__print_word(FILE *fp, const char *text)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._+-:,=";

	if (!text[strspn(text, plain)]) {
		fputs(text, fp);
		return;
	}

	putc('\'', fp);
	for (const char *at = text; *at; at++)
		fprintf(fp, *at == '\'' ? "'\\''" : (u8)*at < ' ' ? "'$'\\%o''" : "%c", (u8)*at);
	putc('\'', fp);
}
