// SPDX-License-Identifier: GPL-2.0
/* Writing JSON, whatever bytes the strings hold. */
#include <string.h>

#include "snapshot/base/escape.h"
#include "snapshot/base/json.h"

void snapshot_json__quote(FILE *fp, const char *text, size_t len)
{
	const u8 *s = (const u8 *)text, *end = s + len, *plain = s;

	putc_unlocked('"', fp);
	while (s < end) {
		size_t step = snapshot_escape__printable(s, end - s);

		if (step && *s != '"' && *s != '\\') {
			s += step;
			continue;
		}
		fwrite_unlocked(plain, 1, s - plain, fp);
		fprintf(fp, step ? "\\%c" : *s < 0x80 ? "\\u%04x" : "\\\\x%02x", *s);
		plain = ++s;
	}
	fwrite_unlocked(plain, 1, s - plain, fp);
	putc_unlocked('"', fp);
}

static void start_value(struct snapshot_json *json, const char *key)
{
	if (json->depth)
		fprintf(json->fp, "%s\n%*s", json->filled ? "," : "", 2 * json->depth, "");
	if (key)
		fprintf(json->fp, "\"%s\": ", key);
	json->filled = true;
}

void snapshot_json__open(struct snapshot_json *json, const char *key, char bracket)
{
	start_value(json, key);
	putc(bracket, json->fp);
	json->depth++;
	json->filled = false;
}

void snapshot_json__close(struct snapshot_json *json, char bracket)
{
	json->depth--;
	if (json->filled)
		fprintf(json->fp, "\n%*s", 2 * json->depth, "");
	fprintf(json->fp, "%c%s", bracket, json->depth ? "" : "\n");
	json->filled = true;
}

void snapshot_json__string(struct snapshot_json *json, const char *key, const char *text)
{
	start_value(json, key);
	if (text)
		snapshot_json__quote(json->fp, text, strlen(text));
	else
		fputs("null", json->fp);
}

void snapshot_json__u64(struct snapshot_json *json, const char *key, u64 value)
{
	start_value(json, key);
	fprintf(json->fp, "%llu", (unsigned long long)value);
}

void snapshot_json__s64(struct snapshot_json *json, const char *key, s64 value)
{
	start_value(json, key);
	fprintf(json->fp, "%lld", (long long)value);
}

void snapshot_json__share(struct snapshot_json *json, const char *key, double value)
{
	/* "%f" would follow the locale, which may have a decimal comma. */
	const unsigned int thousandths = value * 1000 + 0.5;

	start_value(json, key);
	fprintf(json->fp, "%u.%03u", thousandths / 1000, thousandths % 1000);
}

void snapshot_json__bool(struct snapshot_json *json, const char *key, bool value)
{
	start_value(json, key);
	fputs(value ? "true" : "false", json->fp);
}
