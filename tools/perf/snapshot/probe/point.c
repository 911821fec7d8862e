// SPDX-License-Identifier: GPL-2.0
/* The syntax of a point. */
#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "snapshot/probe/point.h"

#define FIELD_LETTERS	"0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* A path, a colon and a name. "cpu/config=1/:u" has no path before its first slash. */
static bool names_file(const char *text)
{
	const char *colon = strchr(text, ':'), *slash = strchr(text, '/');

	return colon && slash && slash < colon && colon[-1] != '/' &&
	       (*text == '/' || *text == '.' || !memchr(text, '=', colon - text));
}

/* A mangled name gives the length of each of its parts, and Rust's have dots in them. */
static char *skip_mangled(char *name)
{
	char *at = name + strlen("_ZN");

	while (isdigit(*at)) {
		size_t len = strtoul(at, &at, 10);

		at += strnlen(at, len);
	}
	return at;
}

char *snapshot_points__find_dots(char *text)
{
	char *at = skip_spaces(text), *name = strchr(at, ':');
	bool is_path = *at == '/' || strstarts(at, "./") || strstarts(at, "../");
	int depth = 0;

	if (is_path && name)
		at = strstarts(name + 1, "_ZN") ? skip_mangled(name + 1) : name;

	for (; *at; at++) {
		depth += (*at == '(' || *at == '[') - (depth && (*at == ')' || *at == ']'));
		if (depth || !strstarts(at, ".."))
			continue;

		/* Go's linker has "type..eq.T", and C++ "<T...>". */
		if (strstarts(at, "...>") || strstarts(at, "...,"))
			at += 2;
		else if (name && at == name + strlen(":type") && strstarts(name, ":type"))
			at++;
		else if (at[2] != '/' || (name && at > name) || (at != text && at[-1] != '/'))
			return at;
	}
	return NULL;
}

char *snapshot_points__find_time(char *text)
{
	char *mark = strrchr(text, '>');

	if (!mark || isdigit(*skip_spaces(mark + 1)) || strstarts(skip_spaces(mark + 1), "."))
		return mark && !strstarts(skip_spaces(mark + 1), "..") ? mark : NULL;
	return strchr(text, '<') || strstr(text, "operator") ? NULL : mark;
}

/* Take @term out of the terms in @text, and move its value to *@to. Returns that, or NULL. */
static char *take_term(char *text, const char *term, char **to)
{
	char *at = strstr(text, term), *value = *to, *end;

	while (at && (at == text || (at[-1] != '/' && at[-1] != ',' && at[-1] != ' ')))
		at = strstr(at + 1, term);
	if (!at)
		return NULL;

	end = at + strcspn(at, ",/");
	*to += scnprintf(value, end - at, "%.*s", (int)(end - at - strlen(term)),
			 at + strlen(term)) + 1;
	while (at[-1] == ' ' && at - 1 > text)
		at--;
	if (*end == ',')
		end++;
	else if (at[-1] == ',' || !*end || !end[1])
		end += *--at == '/' && *end;
	memmove(at, end, strlen(end) + 1);
	return value;
}

static const char *parse_keys(struct snapshot_point *point, char *list)
{
	char *name;

	while ((name = strsep(&list, "+"))) {
		name = strim(name);
		if (!*name || name[strspn(name, FIELD_LETTERS)])
			return "key= takes the name of a field, or several with '+' between them";
		if (point->nr_keys == SNAPSHOT_FIELDS_MAX)
			return "a key has at most four fields";
		point->keys[point->nr_keys++] = name;
	}
	return NULL;
}

static const char *parse_strings(struct snapshot_point *point, char *list)
{
	char *name;

	while ((name = strsep(&list, "+"))) {
		unsigned long nr = 0;

		name = strim(name);
		if (strstarts(name, "arg"))
			nr = strtoul(name + strlen("arg"), &name, 10);
		if (!nr || nr > SNAPSHOT_ARGUMENTS_MAX || *name || !point->path)
			return "string= takes a probe's arguments, as in string=arg1";
		point->strings |= 1U << nr;
	}
	return NULL;
}

const char *snapshot_point__parse(struct snapshot_point *point, const char *text)
{
	char *name, *values, *keys, *strings;

	/* The terms' values go after the text. */
	*point = (struct snapshot_point){ .copy = calloc(2, strlen(text) + 1) };
	if (!point->copy)
		return "out of memory";

	name = memcpy(point->copy, text, strlen(text));
	values = name + strlen(text) + 1;
	if (names_file(name)) {
		point->path = strsep(&name, ":");
		point->kind = *name == '%' ? SNAPSHOT_POINT_USDT : SNAPSHOT_POINT_FUNCTION;
		name += *name == '%';
	}
	keys = take_term(name, "key=", &values);
	strings = take_term(name, "string=", &values);
	point->name = strim(name);

	if (point->path && !*point->name)
		return "the name is missing; give FILE:FUNCTION or FILE:%PROVIDER:NAME";
	if (point->path && strchr(name, '/') && strchr(strchr(name, '/'), '=') &&
	    !strstr(name, "operator"))
		return "a probe takes the terms key= and string=, once each";
	return parse_keys(point, keys) ?: parse_strings(point, strings);
}

void snapshot_point__exit(struct snapshot_point *point)
{
	free(point->copy);
}

bool snapshot_point__equal(const struct snapshot_point *a, const struct snapshot_point *b)
{
	bool equal = a->kind == b->kind && !strcmp(a->path ?: "", b->path ?: "") &&
		     !strcmp(a->name, b->name) && a->nr_keys == b->nr_keys;

	for (unsigned int i = 0; equal && i < a->nr_keys; i++)
		equal = !strcmp(a->keys[i], b->keys[i]);
	return equal;
}
