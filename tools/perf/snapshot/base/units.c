// SPDX-License-Identifier: GPL-2.0
/* Times and sizes, as people type and read them. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/debug.h"
#include "snapshot/base/units.h"

/* Leaves room to add a few of them, or one to a time stamp. */
#define QUANTITY_MAX	BIT_ULL(60)

/* A value that was saved on Windows ends in a carriage return. */
#define BLANKS	" \t\r\n"

struct unit {
	const char *names;	/* each between spaces */
	u64 scale;
};

static const struct unit time_units[] = {
	{ " ns nsec ",				1 },
	{ " us usec µs ",			NSEC_PER_USEC },
	{ " ms msec ",				NSEC_PER_MSEC },
	{ " s sec secs second seconds ",	NSEC_PER_SEC },
	{ " m min mins minute minutes ",	60ULL * NSEC_PER_SEC },
	{ " h hr hour hours ",			3600ULL * NSEC_PER_SEC },
	{ " d day days ",			24 * 3600ULL * NSEC_PER_SEC },
	{ " w week weeks ",			7 * 24 * 3600ULL * NSEC_PER_SEC },
	{ }
};

static const struct unit size_units[] = {
	{ "  b ",	1 },
	{ " k kb kib ",	1ULL << 10 },
	{ " m mb mib ",	1ULL << 20 },
	{ " g gb gib ",	1ULL << 30 },
	{ " t tb tib ",	1ULL << 40 },
	{ }
};

static u64 unit_scale(const struct unit *unit, const char *text)
{
	size_t len = strcspn(text, BLANKS);
	char word[16];

	if (len > sizeof(word) - 3 || text[len + strspn(text + len, BLANKS)])
		return 0;

	scnprintf(word, sizeof(word), " %.*s ", (int)len, text);
	for (; unit->names; unit++) {
		if (strcasestr(unit->names, word))
			return unit->scale;
	}
	return 0;
}

/* strtod() would follow the locale, and take "nan", "0x1p3" and a sign. */
static int parse(const struct unit *units, const char *text, u64 *result)
{
	const char *whole = text + strspn(text, BLANKS);
	size_t nr_whole = strspn(whole, "0123456789");
	const char *fraction = whole + nr_whole + (whole[nr_whole] == '.');
	size_t nr_fraction = strspn(fraction, "0123456789");
	const char *rest = fraction + nr_fraction;
	u64 scale = unit_scale(units, rest + strspn(rest, BLANKS));
	u64 value = 0, part = 0;

	if (!scale || (!nr_whole && !nr_fraction))
		return -EINVAL;

	for (size_t i = 0; i < nr_whole; i++) {
		value = value * 10 + (whole[i] - '0');
		if (value > QUANTITY_MAX / scale)
			return -ERANGE;
	}
	/* Starting at the last digit keeps @part below @scale, so it cannot overflow. */
	while (nr_fraction--)
		part = (part + (fraction[nr_fraction] - '0') * scale) / 10;

	*result = value * scale + part;
	return *result ? 0 : -EDOM;
}

static int complain(int err, const char *option, const char *text, const char *examples)
{
	if (!err)
		return 0;

	pr_err("%s: '%s' %s; give a value such as %s\n", option, text,
	       err == -ERANGE ? "is too large" :
	       err == -EDOM ? "is zero" : "is not a number with a known unit", examples);
	return -EINVAL;
}

int snapshot_parse_time(const char *option, const char *text, u64 *ns)
{
	return complain(parse(time_units, text, ns), option, text, "500ms, 1.5s or 2m");
}

bool snapshot_time__parse(const char *text, u64 *ns)
{
	return !parse(time_units, text, ns);
}

int snapshot_parse_size(const char *option, const char *text, u64 *bytes)
{
	return complain(parse(size_units, text, bytes), option, text, "512K, 64M or 1.5GiB");
}

int snapshot_parse_time_or_size(const char *option, const char *text, u64 *ns, u64 *bytes)
{
	u64 value;
	int err = parse(size_units, text, &value);

	if (err == -EINVAL)
		return complain(parse(time_units, text, ns), option, text, "90s, 5min or 64M");

	if (!err && strchr(text, 'm') && !strpbrk(text, "bB"))
		pr_warning("%s: '%s' is taken as %s; for minutes, write 'min'\n", option, text,
			   snapshot_size_text(value).s);
	if (!err)
		*bytes = value;
	return complain(err, option, text, "90s, 5min or 64M");
}

int snapshot_parse_size_or_share(const char *option, const char *text, u64 whole, u64 *bytes)
{
	const struct unit percent[] = { { " % ", whole / 100 }, { } };
	int err = parse(strchr(text, '%') ? percent : size_units, text, bytes);

	if (!err && strchr(text, '%') && *bytes > whole)
		err = -ERANGE;
	return complain(err, option, text, "512K, 64M, 1.5GiB or 2%");
}

bool snapshot_size__is_bare(const char *text)
{
	return !text[strspn(text, BLANKS "0123456789.")];
}

struct snapshot_text snapshot_size__for_mmap(const char *text)
{
	size_t digits = strspn(text, "0123456789");
	struct snapshot_text plain = { };
	u64 bytes;

	if (digits && text[digits] && !text[digits + 1] && strchr("BKMG", text[digits]))
		return plain;

	if (!parse(size_units, text, &bytes) &&
	    !(snapshot_size__is_bare(text) && strchr(text, '.')))
		scnprintf(plain.s, sizeof(plain.s), "%llu%s", (unsigned long long)bytes,
			  snapshot_size__is_bare(text) ? "" : "B");
	return plain;
}

static struct snapshot_text format(u64 value, u64 scale, const char *unit)
{
	u64 tenths = value / scale * 10 + (value % scale * 10 + scale / 2) / scale;
	struct snapshot_text text;

	if (tenths % 10)
		scnprintf(text.s, sizeof(text.s), "%llu.%u%s", (unsigned long long)tenths / 10,
			  (unsigned int)(tenths % 10), unit);
	else
		scnprintf(text.s, sizeof(text.s), "%llu%s", (unsigned long long)tenths / 10, unit);
	return text;
}

struct snapshot_text snapshot_time_text(u64 ns)
{
	if (ns >= 7200ULL * NSEC_PER_SEC)
		return format(ns, 3600ULL * NSEC_PER_SEC, "h");
	if (ns >= NSEC_PER_SEC)
		return format(ns, NSEC_PER_SEC, "s");
	if (ns >= NSEC_PER_MSEC)
		return format(ns, NSEC_PER_MSEC, "ms");
	return format(ns, NSEC_PER_USEC, "us");
}

struct snapshot_text snapshot_size_text(u64 bytes)
{
	if (bytes >> 30)
		return format(bytes, 1 << 30, "GiB");
	if (bytes >> 20)
		return format(bytes, 1 << 20, "MiB");
	if (bytes >> 10)
		return format(bytes, 1 << 10, "KiB");
	return format(bytes, 1, "B");
}
