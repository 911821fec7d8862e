// SPDX-License-Identifier: GPL-2.0
/* Of several names at one address the first that is a real function's is kept. */
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <symbol/kallsyms.h>

#include "util/hashmap.h"
#include "util/strbuf.h"
#include "util/symbol.h"
#include "snapshot/ring/window.h"
#include "snapshot/history/kernel-functions.h"

/* This bounds the last function of a module, after which may come a gap. */
#define SIZE_MAX_GUESS	(64 * 1024)

/* Symbols that are no functions only end the one before. */
#define NO_NAME		0x7fffffff

static struct {
	u64 modules;	/* a hash of the loaded modules; 0 before the first reading */
	void *buf;
	size_t size, nr;
	const struct snapshot_kernel_function *functions;
	const char *names;
} table;

struct reading {
	struct strbuf functions, names;
};

/* BPF programs and trampolines come and go unseen, and the task history names them. */
static int add_symbol(void *arg, const char *name, char type, u64 start)
{
	struct snapshot_kernel_function function = { .start = start, .name_at = NO_NAME };
	const size_t len = strcspn(name, " \t");
	struct reading *reading = arg;

	if (!start || strstarts(name, "__pfx_") || strstarts(name, "__cfi_") ||
	    strstr(name + len, "[bpf]") || strstr(name + len, "[__builtin__"))
		return 0;
	if (!kallsyms__is_function(type))
		return strbuf_add(&reading->functions, &function, sizeof(function));

	function.name_at = reading->names.len;
	function.is_marker = strstr(name, "text_start") || strstr(name, "text_end");
	return strbuf_add(&reading->functions, &function, sizeof(function)) ?:
	       strbuf_add(&reading->names, name, len) ?: strbuf_addch(&reading->names, '\0');
}

static int by_address(const void *a, const void *b)
{
	const struct snapshot_kernel_function *x = a, *y = b;

	if (x->start != y->start)
		return x->start < y->start ? -1 : 1;
	if (x->is_marker != y->is_marker)
		return x->is_marker ? 1 : -1;
	return (int)x->name_at - (int)y->name_at;
}

/* A module's symbols come in no order. Returns how many are left. */
static size_t keep_functions(struct snapshot_kernel_function *symbols, size_t nr)
{
	size_t kept = 0;

	qsort(symbols, nr, sizeof(*symbols), by_address);
	for (size_t i = 0, next = 0; i < nr; i = next) {
		struct snapshot_kernel_function function = symbols[i];

		while (next < nr && symbols[next].start == function.start)
			next++;
		function.size = next < nr && symbols[next].start - function.start < SIZE_MAX_GUESS ?
				symbols[next].start - function.start : SIZE_MAX_GUESS;
		if (function.name_at != NO_NAME)
			symbols[kept++] = function;
	}
	return kept;
}

static int add_module(void *arg, const char *name, u64 start, u64 size)
{
	u64 *hash = arg;

	*hash = (*hash * 31 + str_hash(name)) * 31 + start + size;
	return 0;
}

void snapshot_kernel_functions__read(const char *path)
{
	struct reading reading = { STRBUF_INIT, STRBUF_INIT };
	const size_t row = sizeof(*table.functions);
	size_t nr = 0;

	snapshot_buffer__delete(table.buf, table.size);
	if (!kallsyms__parse(path, &reading, add_symbol) && reading.functions.len)
		nr = keep_functions((void *)reading.functions.buf, reading.functions.len / row);

	/* This is memory that the helper processes do not inherit. */
	table.size = nr * row + reading.names.len;
	table.buf = snapshot_buffer__new(table.size);
	table.nr = table.buf ? nr : 0;
	if (table.nr) {
		table.functions = memcpy(table.buf, reading.functions.buf, nr * row);
		table.names = memcpy(table.buf + nr * row, reading.names.buf, reading.names.len);
	}
	strbuf_release(&reading.functions);
	strbuf_release(&reading.names);
}

void snapshot_kernel_functions__update(void)
{
	u64 modules = 1;

	modules__parse("/proc/modules", &modules, add_module);
	if (modules != table.modules)
		snapshot_kernel_functions__read("/proc/kallsyms");
	table.modules = modules;
}

size_t snapshot_kernel_functions__nr(void)
{
	return table.nr;
}

const struct snapshot_kernel_function *snapshot_kernel_functions__next(const void *previous)
{
	const struct snapshot_kernel_function *last = previous;
	const size_t index = last ? last + 1 - table.functions : 0;

	return index < table.nr ? &table.functions[index] : NULL;
}

static int is_in(const void *key, const void *element)
{
	const struct snapshot_kernel_function *function = element;
	const u64 *address = key;

	if (*address < function->start)
		return -1;
	return *address - function->start >= function->size;
}

const struct snapshot_kernel_function *snapshot_kernel_functions__find(u64 address)
{
	if (!table.nr)
		return NULL;
	return bsearch(&address, table.functions, table.nr, sizeof(*table.functions), is_in);
}

const char *snapshot_kernel_function__name(const struct snapshot_kernel_function *function)
{
	return table.names + function->name_at;
}
