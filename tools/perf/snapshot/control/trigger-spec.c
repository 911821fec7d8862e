// SPDX-License-Identifier: GPL-2.0
/* perf record's own parser makes events and probes as it goes, so it cannot be used to compare. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <api/fs/fs.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "util/strbuf.h"
#include "snapshot/control/trigger-spec.h"

int snapshot_trigger_spec__add_filter(struct snapshot_trigger_spec *spec, const char *filter)
{
	char both[sizeof(spec->filter)];
	const int len = snprintf(both, sizeof(both), *spec->filter ? "(%s) && (%s)" : "%s%s",
				 spec->filter, filter);

	if (len >= (int)sizeof(both))
		return -E2BIG;

	strcpy(spec->filter, both);
	return 0;
}

bool snapshot_trigger_spec__has_text(const struct snapshot_trigger_spec *spec, const char *text)
{
	for (const char *own = spec->text; ; own++, text++) {
		own = skip_spaces(own);
		text = skip_spaces(text);
		if (!*own || *own != *text)
			return *own == *text;
	}
}

bool snapshot_trigger_spec__equal(const struct snapshot_trigger_spec *a,
				  const struct snapshot_trigger_spec *b)
{
	return snapshot_trigger_spec__has_text(a, b->text) && !strcmp(a->filter, b->filter);
}

static const char *next_word(const char *word)
{
	return word + strlen(word) + 1;
}

/* If @word is that option, return its value, which may be the next word. */
static const char *value_of(const char *word, const char *end, const char *option)
{
	if (!strstarts(word, option))
		return NULL;
	if (word[strlen(option)] == '=')
		return word + strlen(option) + 1;
	return !word[strlen(option)] && next_word(word) < end ? next_word(word) : NULL;
}

/* As in "-e", "-age" and "-ecycles". The short options that are listed take no value. */
static bool names_events(const char *word)
{
	return strstarts(word, "--event") ||
	       (word[0] == '-' && word[1 + strspn(word + 1, "abBdginNPqRTvW")] == 'e');
}

int snapshot_trigger_specs__split(const char *words, size_t size, struct strbuf *specs,
				  struct strbuf *rest)
{
	struct snapshot_trigger_spec *last = NULL;
	const char *end = words + size, *value;
	int err = 0;

	while (!err && words < end && strcmp(words, "--")) {
		value = value_of(words, end, "--snapshot-on");
		if (value) {
			struct snapshot_trigger_spec spec = { };

			if (strlcpy(spec.text, value, sizeof(spec.text)) >= sizeof(spec.text))
				return -E2BIG;
			if (strbuf_add(specs, &spec, sizeof(spec)))
				return -ENOMEM;
			last = (struct snapshot_trigger_spec *)(specs->buf + specs->len) - 1;
		} else if (last && value_of(words, end, "--filter")) {
			value = value_of(words, end, "--filter");
			err = snapshot_trigger_spec__add_filter(last, value);
		} else {
			last = names_events(words) ? NULL : last;
			err = strbuf_add(rest, words, strlen(words) + 1);
		}
		words = next_word(value ?: words);
	}
	return err ?: words < end ? strbuf_add(rest, words, end - words) : 0;
}

int snapshot_trigger_specs__of(pid_t pid, struct strbuf *specs, struct strbuf *rest)
{
	char path[32], *words;
	const char *first;
	size_t size;
	int err;

	scnprintf(path, sizeof(path), "/proc/%d/cmdline", pid);
	err = filename__read_str(path, &words, &size);
	if (err)
		return err;

	for (first = words; first < words + size && strcmp(first, "record");)
		first = next_word(first);
	first = first < words + size ? next_word(first) : words;
	err = snapshot_trigger_specs__split(first, words + size - first, specs, rest);
	free(words);
	return err;
}
