// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel has short cuts for simple patterns. That for "*suffix" looks at the end of the field,
 * and not of the text. That for "*middle*" looks past the end of the text. A pattern that begins
 * with a digit is taken literally. So these are changed to patterns that have no short cut.
 */
#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>

#include "util/debug.h"
#include "util/strbuf.h"
#include "snapshot/base/escape.h"
#include "snapshot/events/filter.h"

/* The kernel keeps this much of a task's name. */
#define COMM_MAX	15

/* Whether the text at @quote is compared with a task's name. *@glob gets whether by '~'. */
static bool is_of_comm(const char *filter, const char *quote, bool *glob)
{
	*glob = false;
	while (quote > filter && (isspace(quote[-1]) || strchr("~=!", quote[-1])))
		*glob |= *--quote == '~';
	return quote - filter >= 4 && !strncasecmp(quote - 4, "comm", 4);
}

/* The length of the shortest text that a pattern matches. */
static size_t shortest_match(const char *pattern, const char *end)
{
	size_t len = 0;

	for (pattern += *pattern == '!'; pattern < end; pattern++) {
		len += *pattern != '*';
		if (*pattern == '[')
			pattern = memchr(pattern, ']', end - pattern) ?: pattern;
		else if (*pattern == '\\')
			pattern++;
	}
	return len;
}

static int add_pattern(struct strbuf *out, const char *pattern, const char *end)
{
	const int negated = *pattern == '!';
	const char *rest = pattern + negated;

	if (*rest == '*')
		return strbuf_addf(out, "%.*s*%.*s", negated, pattern, (int)(end - rest), rest);
	if (isdigit(*rest))
		return strbuf_addf(out, "%.*s[%c]%.*s", negated, pattern, *rest,
				   (int)(end - rest - 1), rest + 1);
	return strbuf_add(out, pattern, end - pattern);
}

char *snapshot_filter__reword(const char *filter)
{
	struct strbuf out = STRBUF_INIT;
	const char *done = filter, *quote, *end;
	int err = 0;

	for (quote = strpbrk(filter, "\"'"); !err && quote && (end = strchr(quote + 1, *quote));
	     quote = strpbrk(end + 1, "\"'")) {
		const char *text = quote + 1;
		bool glob;
		const bool comm = is_of_comm(filter, quote, &glob);

		if (comm && glob && shortest_match(text, end) > COMM_MAX) {
			pr_err("--filter: %s can never match, since the kernel cuts a task's name to %d bytes; shorten the pattern\n",
			       snapshot_escaped(filter).s, COMM_MAX);
			strbuf_release(&out);
			return NULL;
		}

		err = strbuf_add(&out, done, text - done);
		if (!err && glob)
			err = add_pattern(&out, text, end);
		else if (!err)
			err = strbuf_add(&out, text,
					 comm && end - text > COMM_MAX ? COMM_MAX : end - text);
		done = end;
	}
	if (!err && !strbuf_addstr(&out, done))
		return strbuf_detach(&out, NULL);

	pr_err("No memory for the events' filters\n");
	strbuf_release(&out);
	return NULL;
}
