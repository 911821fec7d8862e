// SPDX-License-Identifier: GPL-2.0
/* A name is looked for as ld.so(8) does: in DT_RPATH, LD_LIBRARY_PATH, DT_RUNPATH and its cache. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "util/strbuf.h"
#include "util/strlist.h"
#include "snapshot/elf/headers.h"
#include "snapshot/elf/needed.h"

#define FILES_MAX	1024
#define ENTRIES_MAX	512

struct file {
	struct snapshot_image image;
	struct snapshot_elf elf;
	char path[PATH_MAX];
	u64 strings;				/* their offset */
	char rpath[PATH_MAX], runpath[PATH_MAX];
};

struct search {
	struct file program, user, library;
	struct strbuf cache;			/* lines of "\tNAME (KIND) => PATH" */
	char system[PATH_MAX];			/* where the loader looks last */
	struct strbuf queue;			/* paths, each with its NUL */
	struct strlist *names;			/* that have been looked for */
};

static void close_file(struct file *file)
{
	snapshot_elf__close(&file->elf);
	snapshot_image__close(&file->image);
}

static bool read_entry(const struct file *file, unsigned int index, Elf64_Dyn *entry)
{
	const Elf64_Phdr *segment;
	Elf32_Dyn small;

	snapshot_elf__for_each_segment(&file->elf, segment) {
		if (segment->p_type != PT_DYNAMIC || index == ENTRIES_MAX)
			continue;
		if (snapshot_elf__is_64(&file->elf))
			return snapshot_image__read(&file->image, entry, sizeof(*entry),
						    segment->p_offset + index * sizeof(*entry)) &&
			       entry->d_tag != DT_NULL;
		if (!snapshot_image__read(&file->image, &small, sizeof(small),
					  segment->p_offset + index * sizeof(small)))
			break;

		*entry = (Elf64_Dyn){ small.d_tag, { small.d_un.d_val } };
		return entry->d_tag != DT_NULL;
	}
	return false;
}

static bool read_string(const struct file *file, const Elf64_Dyn *entry, char text[PATH_MAX])
{
	return snapshot_image__read_text(&file->image, text, PATH_MAX,
					 file->strings + entry->d_un.d_val, 0);
}

/* It must be closed only if this succeeds. */
static bool open_file(struct file *file, const char *path)
{
	Elf64_Dyn entry;
	struct stat st;

	if (stat(path, &st) || !S_ISREG(st.st_mode))
		return false;

	*file = (struct file){
		.image = snapshot_image__of_file(open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)),
	};
	if (snapshot_elf__open(&file->elf, &file->image)) {
		close_file(file);
		return false;
	}

	strlcpy(file->path, path, sizeof(file->path));
	for (unsigned int i = 0; read_entry(file, i, &entry); i++) {
		if (entry.d_tag == DT_STRTAB)
			snapshot_elf__offset(&file->elf, entry.d_un.d_ptr, &file->strings);
	}
	for (unsigned int i = 0; read_entry(file, i, &entry); i++) {
		if (entry.d_tag == DT_RPATH || entry.d_tag == DT_RUNPATH)
			read_string(file, &entry,
				    entry.d_tag == DT_RPATH ? file->rpath : file->runpath);
	}
	return true;
}

/* Queue the file if the program could load it. */
static bool take(struct search *search, const char *path)
{
	const Elf64_Ehdr *own = &search->program.elf.ehdr, *other = &search->library.elf.ehdr;
	bool fits;

	if (!strchr(path, '/') || !open_file(&search->library, path))
		return false;

	fits = own->e_machine == other->e_machine &&
	       own->e_ident[EI_CLASS] == other->e_ident[EI_CLASS];
	close_file(&search->library);
	return fits && !strbuf_add(&search->queue, path, strlen(path) + 1);
}

/* @list has directories with colons between. One may begin with "$ORIGIN", that of @file. */
static bool take_from(struct search *search, const struct file *file, const char *list,
		      const char *name)
{
	for (const char *end; *list; list = end + !!*end) {
		const size_t token = strstarts(list, "$ORIGIN") ? strlen("$ORIGIN") :
				     strstarts(list, "${ORIGIN}") ? strlen("${ORIGIN}") : 0;
		const int origin = token ? strrchr(file->path, '/') - file->path : 0;
		char path[PATH_MAX];

		end = strchrnul(list, ':');
		scnprintf(path, sizeof(path), "%.*s%.*s/%s", origin, file->path,
			  (int)(end - list - token), list + token, name);
		if (take(search, path))
			return true;
	}
	return false;
}

static bool take_from_cache(struct search *search, const char *name)
{
	char key[NAME_MAX + 4], path[PATH_MAX];
	const char *at = search->cache.buf;

	scnprintf(key, sizeof(key), "\t%s (", name);
	while ((at = strstr(at, key)) && (at = strchr(at, '/'))) {
		scnprintf(path, sizeof(path), "%.*s", (int)strcspn(at, "\n"), at);
		if (take(search, path))
			return true;
	}
	return false;
}

static bool take_by_name(struct search *search, const struct file *user, const char *name)
{
	const struct file *program = &search->program;

	if (strchr(name, '/'))
		return take(search, name);
	if (!*user->runpath && (take_from(search, user, user->rpath, name) ||
				take_from(search, program, program->rpath, name)))
		return true;
	return take_from(search, program, getenv("LD_LIBRARY_PATH") ?: "", name) ||
	       take_from(search, user, user->runpath, name) || take_from_cache(search, name) ||
	       take_from(search, user, search->system, name);
}

static void take_needed(struct search *search, const struct file *user)
{
	char name[PATH_MAX];
	Elf64_Dyn entry;

	for (unsigned int i = 0; read_entry(user, i, &entry); i++) {
		if (entry.d_tag == DT_NEEDED && strlist__nr_entries(search->names) < FILES_MAX &&
		    read_string(user, &entry, name) && !strlist__add(search->names, name))
			take_by_name(search, user, name);
	}
}

/* musl's loader is its C library too. */
static void take_interpreter(struct search *search)
{
	const Elf64_Phdr *segment;
	char path[PATH_MAX];

	snapshot_elf__for_each_segment(&search->program.elf, segment) {
		if (segment->p_type == PT_INTERP &&
		    snapshot_image__read_text(&search->program.image, path, sizeof(path),
					      segment->p_offset, 0))
			take(search, path);
	}
}

static int read_cache(struct strbuf *cache)
{
	FILE *output = popen("/sbin/ldconfig -p 2>/dev/null", "re");

	if (output) {
		strbuf_read(cache, fileno(output), 0);
		pclose(output);
	}
	return strbuf_addch(cache, '\n');
}

/* Our own C library, which has stdin, is in the system's directory. */
static void find_system(char system[PATH_MAX])
{
	Dl_info libc;
	const char *path = dladdr(stdin, &libc) ? libc.dli_fname : "/";

	scnprintf(system, PATH_MAX, "%.*s:/lib:/usr/lib",
		  (int)((strrchr(path, '/') ?: path) - path), path);
}

int snapshot_needed__for_each(const char *path, int (*fn)(void *arg, const char *path), void *arg)
{
	struct search search = { .cache = STRBUF_INIT, .queue = STRBUF_INIT };
	int err;

	if (!open_file(&search.program, path))
		return 0;

	find_system(search.system);
	search.names = strlist__new(NULL, NULL);
	err = search.names ? read_cache(&search.cache) : -ENOMEM;
	if (!err) {
		take_interpreter(&search);
		take_needed(&search, &search.program);
	}
	for (size_t at = 0, len; !err && at < search.queue.len; at += len + 1) {
		len = strlen(search.queue.buf + at);
		err = fn(arg, search.queue.buf + at);
		if (open_file(&search.user, search.queue.buf + at)) {
			take_needed(&search, &search.user);
			close_file(&search.user);
		}
	}
	close_file(&search.program);
	strlist__delete(search.names);
	strbuf_release(&search.queue);
	strbuf_release(&search.cache);
	return err;
}
