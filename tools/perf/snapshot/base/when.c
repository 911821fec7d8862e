// SPDX-License-Identifier: GPL-2.0
/*
 * Logs put the same few parts in any order, so a text is read part by part. strptime() would take a
 * format for each order, and the locale's names.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/debug.h"
#include "snapshot/base/clock.h"
#include "snapshot/base/units.h"
#include "snapshot/base/when.h"

#define SECOND		((u64)NSEC_PER_SEC)
#define DAY_SECONDS	86400
#define YEAR_MAX	2400

#define DIGITS		"0123456789"
#define AROUND		" \t\r\n[]()\"'"
#define UNSET		(-1)

/* What a text says. */
struct parts {
	int year, month, day, hour, minute, second;
	u64 fraction;
	u64 precision;		/* of the time of day, or 0 if there is none */
	int days_ago;		/* for "today" and "yesterday" */
	bool has_offset;
	int offset;		/* in seconds east of Greenwich */
	const char *zone;	/* or the name that the local zone must have then */
};

static const char *const months[] = {
	"january", "february", "march", "april", "may", "june", "july", "august", "september",
	"october", "november", "december", NULL,
};

static const char *const weekdays[] = {
	"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday", NULL,
};

/* Those that mean one thing. Others, such as CST and IST, are known only as the local zone's. */
static const struct {
	const char *name;
	int hours;
} zones[] = {
	{ "z", 0 }, { "utc", 0 }, { "gmt", 0 }, { "wet", 0 }, { "west", 1 }, { "cet", 1 },
	{ "cest", 2 }, { "eet", 2 }, { "eest", 3 }, { "msk", 3 }, { "jst", 9 }, { "kst", 9 },
	{ "aest", 10 }, { "aedt", 11 }, { "nzst", 12 }, { "nzdt", 13 }, { "edt", -4 },
	{ "est", -5 }, { "mdt", -6 }, { "mst", -7 }, { "pdt", -7 }, { "pst", -8 },
};

/* Takes exactly @len digits. */
static bool take_digits(const char **at, size_t len, int *value)
{
	if (!len || strspn(*at, DIGITS) < len)
		return false;

	for (*value = 0; len; len--)
		*value = *value * 10 + *(*at)++ - '0';
	return true;
}

static bool take_short(const char **at, int *value)
{
	return take_digits(at, min_t(size_t, strspn(*at, DIGITS), 2), value);
}

static bool take_char(const char **at, const char *any)
{
	return **at && strchr(any, **at) && ++*at;
}

/* After the seconds. Returns the time that its last digit stands for. */
static u64 take_fraction(const char **at, u64 *fraction)
{
	u64 unit = SECOND;

	if ((**at != '.' && **at != ',') || !isdigit((*at)[1]))
		return unit;

	for (++*at; isdigit(**at); ++*at) {
		*fraction += (**at - '0') * (unit / 10);
		unit = unit / 10 ?: 1;
	}
	return unit;
}

/* As 03:12:45.5, or as 031245.5 in the basic form of ISO 8601. */
static bool take_time(const char **at, struct parts *parts)
{
	const bool basic = strspn(*at, DIGITS) > 2;

	if (parts->precision || !take_short(at, &parts->hour) || !(basic || take_char(at, ":")) ||
	    !take_digits(at, 2, &parts->minute))
		return false;

	parts->precision = 60 * SECOND;
	if (basic ? !isdigit(**at) : !take_char(at, ":"))
		return true;
	if (!take_digits(at, 2, &parts->second))
		return false;

	parts->precision = take_fraction(at, &parts->fraction);
	return !isdigit(**at);
}

static bool take_date(const char **at, struct parts *parts, bool basic)
{
	return parts->year == UNSET && parts->month == UNSET && take_digits(at, 4, &parts->year) &&
	       (basic || take_char(at, "-/.")) && take_short(at, &parts->month) &&
	       (basic || take_char(at, "-/.")) && take_short(at, &parts->day) &&
	       (!take_char(at, "Tt_") || take_time(at, parts));
}

static bool take_offset(const char **at, struct parts *parts)
{
	const int sign = *(*at)++ == '-' ? -1 : 1;
	int hours, minutes = 0;

	if (!take_short(at, &hours) || hours > 14 ||
	    ((take_char(at, ":") || isdigit(**at)) && !take_digits(at, 2, &minutes)))
		return false;

	parts->has_offset = true;
	parts->offset = sign * (hours * 3600 + minutes * 60);
	return minutes < 60;
}

static bool take_number(const char **at, struct parts *parts)
{
	const size_t len = strspn(*at, DIGITS);
	const char next = (*at)[len];

	if (len <= 2 && next == ':')
		return take_time(at, parts);
	if (len == 8 || (len == 4 && next && strchr("-/.", next) && isdigit((*at)[5])))
		return take_date(at, parts, len == 8);
	if (len == 4)
		return parts->year == UNSET && take_digits(at, len, &parts->year);
	return len <= 2 && parts->day == UNSET && take_short(at, &parts->day);
}

/* Returns the place in @names of the one that @word begins, from 1; or 0. */
static int find_name(const char *const *names, const char *word)
{
	for (int i = 0; strlen(word) >= 3 && names[i]; i++) {
		if (!strncasecmp(names[i], word, strlen(word)))
			return i + 1;
	}
	return 0;
}

static bool take_zone(struct parts *parts, const char *word)
{
	/* Go prints both an offset and a name. */
	if (parts->has_offset)
		return true;

	for (int i = 0; i < 2; i++) {
		if (!strcasecmp(word, tzname[i]))
			parts->zone = tzname[i];
	}
	for (unsigned int i = 0; !parts->zone && i < ARRAY_SIZE(zones); i++) {
		if (!strcasecmp(word, zones[i].name)) {
			parts->has_offset = true;
			parts->offset = zones[i].hours * 3600;
		}
	}
	return parts->zone || parts->has_offset;
}

static bool take_word(const char **at, struct parts *parts)
{
	char word[16] = "";

	for (size_t len = 0; isalpha(**at) && len < sizeof(word) - 1; len++)
		word[len] = *(*at)++;

	if (find_name(months, word) && parts->month == UNSET) {
		parts->month = find_name(months, word);
	} else if (!strcasecmp(word, "today") || !strcasecmp(word, "yesterday")) {
		parts->days_ago = strlen(word) > strlen("today");
	} else if (!strcasecmp(word, "am") || !strcasecmp(word, "pm")) {
		if (!parts->precision || !parts->hour || parts->hour > 12)
			return false;
		parts->hour = parts->hour % 12 + (tolower(*word) == 'p' ? 12 : 0);
	} else if (!find_name(weekdays, word) && strcasecmp(word, "at")) {
		return *word && parts->precision && take_zone(parts, word);
	}
	return true;
}

static bool take_parts(const char *at, struct parts *parts)
{
	bool ok = true;

	while (ok && *at) {
		if (isdigit(*at))
			ok = take_number(&at, parts);
		else if (*at == '+' || (*at == '-' && parts->precision))
			ok = parts->precision && take_offset(&at, parts);
		else if (!take_char(&at, AROUND ",/:-."))
			ok = take_word(&at, parts);
	}
	if (!ok || parts->hour > 23 || parts->minute > 59 || parts->second > 60 ||
	    (parts->day == UNSET ? parts->month != UNSET : parts->month == UNSET))
		return false;
	if (parts->day == UNSET)
		return parts->year == UNSET && (parts->precision || parts->days_ago != UNSET);
	return parts->days_ago == UNSET &&
	       (parts->year == UNSET || (parts->year >= 1970 && parts->year <= YEAR_MAX));
}

/* The date that it was @days_ago at @time, in the text's zone. */
static struct tm date_at(const struct parts *parts, u64 time, int days_ago)
{
	time_t seconds = time / SECOND + parts->offset;
	struct tm tm;

	(parts->has_offset ? gmtime_r : localtime_r)(&seconds, &tm);
	tm.tm_mday -= days_ago;
	timegm(&tm);
	return tm;
}

/*
 * The instants at which clocks showed the text's time on @date, the later first. There are none or
 * two where summer time begins or ends. Returns how many.
 */
static int find_instants(const struct parts *parts, struct tm date, u64 *instants)
{
	int nr = 0;

	date.tm_hour = parts->hour;
	date.tm_min = parts->minute;
	date.tm_sec = min(parts->second, 59);
	for (int summer = 0; summer <= !parts->has_offset; summer++) {
		struct tm tm = date;
		time_t seconds;

		tm.tm_isdst = parts->precision ? summer : -1;
		seconds = parts->has_offset ? timegm(&tm) - parts->offset : mktime(&tm);
		if (seconds <= 0 || tm.tm_mday != date.tm_mday || tm.tm_mon != date.tm_mon ||
		    (parts->precision && (tm.tm_hour != date.tm_hour || tm.tm_min != date.tm_min)))
			continue;
		if (!parts->has_offset && parts->zone && strcmp(tm.tm_zone, parts->zone))
			continue;

		instants[nr] = seconds * SECOND + parts->fraction;
		nr += !nr || (parts->precision && instants[0] != instants[1]);
	}
	if (nr == 2 && instants[0] < instants[1]) {
		const u64 later = instants[1];

		instants[1] = instants[0];
		instants[0] = later;
	}
	return nr;
}

/* Try the days or the years that the text leaves open, from the latest. */
static bool resolve(struct snapshot_when *when, const struct parts *parts, u64 now, u64 latest)
{
	const bool is_fixed = parts->year != UNSET || parts->days_ago != UNSET;

	/* A year with a 29th of February comes within eight. */
	for (int back = 0; back < (is_fixed ? 1 : 8); back++) {
		struct tm date = parts->days_ago == UNSET ?
				 date_at(parts, latest, parts->day == UNSET ? back : 0) :
				 date_at(parts, now, parts->days_ago);
		u64 instants[2];
		int nr;

		if (parts->day != UNSET) {
			date.tm_year = parts->year == UNSET ? date.tm_year - back :
							      parts->year - 1900;
			date.tm_mon = parts->month - 1;
			date.tm_mday = parts->day;
		}
		nr = find_instants(parts, date, instants);
		for (int i = 0; i < nr; i++) {
			if (instants[i] > latest && !(is_fixed && i == nr - 1))
				continue;

			*when = (struct snapshot_when){
				instants[i],
				instants[i] + (parts->precision ?: DAY_SECONDS * SECOND),
				.twice = i + 1 < nr,
			};
			return true;
		}
	}
	return false;
}

/* Without an "@", only the number of digits tells seconds from milliseconds and the rest. */
static bool parse_epoch(struct snapshot_when *when, const char *text)
{
	const char *at = text + (*text == '@');
	const size_t len = strspn(at, DIGITS);
	u64 unit = SECOND, fraction = 0, value = strtoull(at, NULL, 10);

	if (!len || len > 19 || (at == text && len != 10 && len < 13))
		return false;

	for (size_t digits = 13; digits <= len; digits += 3)
		unit /= 1000;
	if (value > INT64_MAX / unit)
		return false;

	at += len;
	when->from = value * unit;
	unit = unit == SECOND ? take_fraction(&at, &fraction) : unit;
	when->from += fraction;
	when->to = when->from + unit;
	return !*at;
}

/* "10 min ago", "an hour ago", "1h 30min ago", or "-10min" as journalctl takes it. */
static bool parse_ago(struct snapshot_when *when, char *text, u64 now)
{
	const size_t len = strlen(text);
	u64 sum = 0, ns, unit = SECOND;
	char *at = text, part[32];

	if (len > 4 && !strcasecmp(text + len - 4, " ago"))
		text[len - 4] = '\0';
	else if (*at++ != '-')
		return false;

	while (*at) {
		const bool one = !strncasecmp(at, "a ", 2) || !strncasecmp(at, "an ", 3);
		const size_t number = one ? strcspn(at, " ") : strspn(at, DIGITS ".");
		const size_t name = strcspn(at + number, DIGITS);

		scnprintf(part, sizeof(part), "1%.*s", (int)name, at + number);
		if (!number || !snapshot_time__parse(part, &unit))
			return false;

		scnprintf(part, sizeof(part), "%.*s", (int)(number + name), at);
		if (!snapshot_time__parse(one ? "1ns" : part, &ns))
			return false;

		sum += one ? unit : ns;
		if (sum > now)
			return false;
		at += number + name;
	}

	/* Whoever says "10 min ago" does not mean it to the second. */
	unit = min(unit, 3600 * SECOND) / 2;
	when->named = now - sum;
	when->from = when->named - min(unit, when->named);
	when->to = when->named + unit;
	return sum;
}

bool snapshot_when__parse(struct snapshot_when *when, const char *text, u64 now, u64 latest)
{
	struct parts parts = { UNSET, UNSET, UNSET, .days_ago = UNSET };
	char plain[128];
	size_t len;
	bool ok;

	text += strspn(text, AROUND);
	for (len = strlen(text); len && strchr(AROUND ",", text[len - 1]); len--)
		;
	if (!len || len >= sizeof(plain))
		return false;

	tzset();
	scnprintf(plain, sizeof(plain), "%.*s", (int)len, text);
	*when = (struct snapshot_when){ };
	if (!strcasecmp(plain, "now")) {
		*when = (struct snapshot_when){ now - SECOND, now, .named = now };
		return true;
	}
	if (*plain == '-' || (len > 4 && !strcasecmp(plain + len - 4, " ago")))
		return parse_ago(when, plain, now);

	ok = parse_epoch(when, plain) ||
	     (take_parts(plain, &parts) && resolve(when, &parts, now, latest));
	when->named = when->from;
	return ok;
}

int snapshot_parse_when(const char *option, const char *text, u64 latest,
			struct snapshot_when *when)
{
	const u64 now = snapshot_read_clock(CLOCK_REALTIME);

	if (!snapshot_when__parse(when, text, now, latest ?: now)) {
		pr_err("%s: '%s' is no time that is known here. Give one such as:\n"
		       "  03:12   03:12:45   'yesterday 23:50'   '10 min ago'   @1798773165\n"
		       "  2027-01-01T03:12:45.120Z   '2027-01-01 03:12:45 +0100'   'Jan  1 03:12:45'\n",
		       option, text);
		return -EINVAL;
	}
	if (when->twice)
		pr_warning("%s: the clocks showed that time twice, and %s is taken. For the first, give its zone too.\n",
			   option, snapshot_local_text(when->from).s);
	return 0;
}

int snapshot_parse_range(const char *since_option, const char *since, const char *until_option,
			 const char *until, u64 latest, struct snapshot_when *range)
{
	struct snapshot_when from = { }, to = { .named = INT64_MAX };

	if (since && snapshot_parse_when(since_option, since, latest, &from))
		return -EINVAL;

	latest = since ? from.named + DAY_SECONDS * SECOND : latest;
	if (until && snapshot_parse_when(until_option, until, latest, &to))
		return -EINVAL;

	*range = (struct snapshot_when){ from.named, to.named, .named = from.named };
	if (range->from < range->to)
		return 0;

	pr_err("%s: %s is not after %s.\n", until_option, snapshot_local_text(range->to).s,
	       snapshot_local_text(range->from).s);
	return -EINVAL;
}

static struct snapshot_date local_text(u64 wall_time, bool iso)
{
	const time_t seconds = wall_time / SECOND;
	struct snapshot_date date;
	struct tm tm;
	size_t len;

	tzset();
	len = strftime(date.s, sizeof(date.s), iso ? "%FT%T" : "%F %T",
		       localtime_r(&seconds, &tm));
	len += scnprintf(date.s + len, sizeof(date.s) - len, ".%03u",
			 (unsigned int)(wall_time % SECOND / NSEC_PER_MSEC));
	strftime(date.s + len, sizeof(date.s) - len, iso ? "%z" : " %Z", &tm);
	return date;
}

struct snapshot_date snapshot_local_text(u64 wall_time)
{
	return local_text(wall_time, /*iso=*/false);
}

struct snapshot_date snapshot_iso_text(u64 wall_time)
{
	return local_text(wall_time, /*iso=*/true);
}

struct snapshot_date snapshot_utc_text(u64 wall_time)
{
	time_t seconds = wall_time / NSEC_PER_SEC;
	struct snapshot_date date;
	struct tm tm;
	size_t len = strftime(date.s, sizeof(date.s), "%FT%T", gmtime_r(&seconds, &tm));

	scnprintf(date.s + len, sizeof(date.s) - len, ".%06uZ",
		  (unsigned int)(wall_time % NSEC_PER_SEC / NSEC_PER_USEC));
	return date;
}
