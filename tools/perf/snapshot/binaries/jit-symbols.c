// SPDX-License-Identifier: GPL-2.0
/* A line of a map is "START SIZE NAME", in hexadecimal. The last may be half written. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "util/strbuf.h"
#include "snapshot/binaries/jit-map.h"
#include "snapshot/binaries/jit-symbols.h"

#define BUFFER_SIZE	(32 * 1024)

/* Without addresses to go by, this many lines are kept unless the caller allows more. */
#define LINES_MAX	(256 * 1024)

/* Lines that each cover every address would take hours. */
#define STEPS_MAX	(64 << 20)

struct line {
	u64 start, size;
	u64 name;	/* its offset in the map, so larger for a later line; or 0 */
	bool unsure;
};

struct search {
	const struct snapshot_jit_growth *growth;
	const struct snapshot_lookup *lookup;
	struct line *lines;	/* one for each address, or any number */
	size_t nr, max;
	u64 steps;
};

void snapshot_jit_growth__add(struct snapshot_jit_growth *growth, u64 size, u64 time)
{
	struct snapshot_jit_size *sizes = growth->sizes;

	/* One that has shrunk was written anew. */
	if (growth->nr && size < sizes[growth->nr - 1].size)
		growth->nr = 0;
	if (growth->nr && size == sizes[growth->nr - 1].size)
		growth->nr--;

	/* Keeping every second size lets the table still span the map's whole history. */
	if (growth->nr == SNAPSHOT_JIT_SIZES) {
		growth->nr /= 2;
		for (unsigned int i = 0; i < growth->nr; i++)
			sizes[i] = sizes[2 * i + 1];
	}
	sizes[growth->nr++] = (struct snapshot_jit_size){ size, time };
}

/* Whether the map was seen to have @old, and not yet @new, after @time. */
static bool replaced_after(const struct snapshot_jit_growth *growth, const struct line *old,
			   const struct line *new, u64 time)
{
	for (unsigned int i = 0; growth && old->name && i < growth->nr; i++) {
		const struct snapshot_jit_size *seen = &growth->sizes[i];

		if (seen->time > time && old->name < seen->size && seen->size < new->name)
			return true;
	}
	return false;
}

static int by_address_then_age(const void *a, const void *b)
{
	const struct line *x = a, *y = b;

	if (x->start != y->start)
		return x->start < y->start ? -1 : 1;
	return (x->name > y->name) - (x->name < y->name);
}

/* A line that is dropped has still replaced the older ones in all of its range. */
struct dropped {
	u64 end, latest;
};

static void drop(struct dropped *dropped, const struct line *line)
{
	dropped->end = max_t(u64, dropped->end, line->start + line->size);
	dropped->latest = max_t(u64, dropped->latest, line->name);
}

/* Leaves one of each line, and none that a later one overlaps. */
static void drop_replaced(struct search *search)
{
	struct line *lines = search->lines;
	struct dropped dropped = { };
	size_t kept = 0;

	qsort(lines, search->nr, sizeof(*lines), by_address_then_age);
	for (size_t i = 0; i < search->nr; i++) {
		const struct line line = lines[i];
		struct line *last = kept ? &lines[kept - 1] : NULL;

		if (last && line.start - last->start >= last->size)
			last = NULL;
		if (last && last->name == line.name) {
			last->unsure |= line.unsure;
			continue;
		}

		if (line.start >= dropped.end)
			dropped.latest = 0;
		if (last && last->name < line.name) {
			drop(&dropped, last);
			kept--;
			last = NULL;
		}
		if (last || line.name < dropped.latest)
			drop(&dropped, &line);
		else
			lines[kept++] = line;
	}
	search->nr = kept;
}

static int add_line(struct search *search, struct line line)
{
	const struct snapshot_lookup *lookup = search->lookup;

	if (!lookup->addresses) {
		if (search->nr == search->max) {
			drop_replaced(search);
			/* With so little room won, the table would be sorted again and again. */
			if (search->nr > search->max / 8 * 7)
				return -EFBIG;
		}
		search->lines[search->nr++] = line;
		return 0;
	}

	for (size_t i = snapshot_lookup__first(lookup, line.start);
	     i < lookup->nr && lookup->addresses[i].address - line.start < line.size; i++) {
		struct line *old = &search->lines[i];

		line.unsure = old->unsure ||
			      replaced_after(search->growth, old, &line, lookup->addresses[i].time);
		*old = line;
		search->steps++;
	}
	return search->steps > STEPS_MAX ? -EFBIG : 0;
}

static int parse_line(struct search *search, const char *text, u64 offset)
{
	struct line line = { };
	char *at;

	line.start = strtoull(text, &at, 16);
	line.size = strtoull(at, &at, 16) ?: 1;
	if (!line.start || line.start + line.size < line.start || *at != ' ' ||
	    !at[strspn(at, " ")])
		return 0;

	line.name = offset + (at + strspn(at, " ") - text);
	return add_line(search, line);
}

static int scan(struct search *search, const struct snapshot_image *map)
{
	char buf[BUFFER_SIZE];
	bool in_long_line = false;
	int err = 0;

	for (u64 offset = 0; !err && offset < map->size;) {
		const size_t len = min_t(u64, map->size - offset, sizeof(buf));
		char *text = buf, *end;

		if (!snapshot_image__read(map, buf, len, offset))
			return -ESTALE;

		for (; !err && (end = memchr(text, '\n', buf + len - text)); text = end + 1) {
			*end = '\0';
			if (!in_long_line)
				err = parse_line(search, text, offset + (text - buf));
			in_long_line = false;
		}
		in_long_line = text == buf;
		offset += in_long_line ? len : (size_t)(text - buf);
	}
	return err;
}

int snapshot_jit_map__lookup(const struct snapshot_image *map,
			     const struct snapshot_jit_growth *growth,
			     struct snapshot_lookup *lookup)
{
	struct search search = { growth, lookup, .nr = lookup->nr };
	char name[SNAPSHOT_SYMBOL_MAX];
	int err;

	if (map->size > SNAPSHOT_JIT_MAP_MAX)
		return -EFBIG;

	/* No line is under 6 bytes, and only the pages that are used take memory. */
	search.max = min_t(u64, map->size / 6 + 1, lookup->max_lines ?: LINES_MAX);
	search.lines = calloc(lookup->addresses ? lookup->nr + 1 : search.max, sizeof(struct line));
	if (!search.lines)
		return -ENOMEM;

	err = scan(&search, map);
	drop_replaced(&search);
	for (struct line *line = search.lines; !err && line < search.lines + search.nr; line++) {
		if (!line->name || line->unsure ||
		    !snapshot_image__read_text(map, name, sizeof(name), line->name, '\n'))
			continue;

		lookup->nr_named += snapshot_lookup__first(lookup, line->start + line->size) -
				    snapshot_lookup__first(lookup, line->start);
		err = lookup->found(lookup->arg, line->start, line->size,
				    ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), name);
	}
	free(search.lines);
	return err;
}
