// SPDX-License-Identifier: GPL-2.0
/* perf's own loader follows any link, waits on a FIFO, and maps whatever it is given. */
#include <errno.h>
#include <limits.h>
#include <unistd.h>
#include <linux/list.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "util/data.h"
#include "util/dso.h"
#include "util/evlist.h"
#include "util/map.h"
#include "util/maps.h"
#include "util/namespaces.h"
#include "util/session.h"
#include "util/symbol.h"
#include "util/vdso.h"
#include "snapshot/file/info.h"
#include "snapshot/file/names.h"
#include "snapshot/binaries/cache.h"
#include "snapshot/elf/extract.h"
#include "snapshot/elf/gopclntab.h"
#include "snapshot/binaries/jit-map.h"
#include "snapshot/binaries/load.h"
#include "snapshot/binaries/task-root.h"

/* For the symbols of one file: enough for a browser's. */
#define LOADED_MAX	(256 << 20)
#define LINES_MAX	(2 << 20)

struct reading {
	struct list_head node;
	struct perf_session *session;
	/* The file's description. Its cause is 0 unless the file is a snapshot. */
	struct snapshot_info info;
	/* In nanoseconds since the epoch. A file that has changed since was not recorded. */
	u64 ended;
	/* It has addresses that only a reader finds, in a trace or in copies of stacks. */
	bool decodes;
};

static LIST_HEAD(readings);
static enum snapshot_symbol_sources sources;

void snapshot_symbols__use(enum snapshot_symbol_sources chosen)
{
	sources = chosen;
}

bool snapshot_session__needs_code(struct perf_session *session)
{
	return perf_header__has_feat(&session->header, HEADER_AUXTRACE) ||
	       (evlist__combined_sample_type(session->evlist) & PERF_SAMPLE_STACK_USER);
}

void snapshot_symbols__attach(struct perf_session *session)
{
	struct reading *reading = zalloc(sizeof(*reading));
	const struct snapshot_head *head;
	struct stat st;

	if (!reading)
		return;

	head = &reading->info.head;
	if (snapshot_info__read(&reading->info, session) && sources == SNAPSHOT_SYMBOLS_AS_PERF) {
		free(reading);
		return;
	}

	reading->session = session;
	reading->decodes = snapshot_session__needs_code(session);
	reading->ended = UINT64_MAX;
	if (head->cause)
		reading->ended = head->wall_time + (max(head->end, head->time) - head->time);
	else if (!fstat(perf_data__fd(session->data), &st) && S_ISREG(st.st_mode))
		reading->ended = (st.st_mtime + 1ULL) * NSEC_PER_SEC;
	list_add(&reading->node, &readings);
}

static struct reading *reading_of(const struct dsos *dsos)
{
	struct reading *reading;

	list_for_each_entry(reading, &readings, node) {
		if (dsos == &reading->session->machines.host.dsos)
			return reading;
	}
	return NULL;
}

void snapshot_symbols__detach(struct perf_session *session)
{
	struct reading *reading = reading_of(&session->machines.host.dsos);

	if (!reading)
		return;

	list_del(&reading->node);
	snapshot_info__exit(&reading->info);
	free(reading);
}

static struct build_id id_of(const struct dso *dso)
{
	struct build_id id = { };

	if (dso__has_build_id(dso))
		build_id__init(&id, dso__bid(dso)->data, dso__bid(dso)->size);
	return id;
}

static const struct snapshot_named_file *find_names(const struct reading *reading, struct dso *dso)
{
	const u64 nr = reading->info.tables[SNAPSHOT_TABLE_NAMES].len /
		       sizeof(struct snapshot_name);
	const struct dso_id *inode = dso__id_const(dso);
	const struct build_id id = id_of(dso);
	const struct snapshot_named_file *file;
	u64 key = snapshot_mapping__key(&id, inode->ino, inode->ino_generation);

	if (dso__kernel(dso))
		key = SNAPSHOT_NAMES_KERNEL;
	else if (dso__is_vdso(dso))
		key = strcmp(dso__short_name(dso), DSO__NAME_VDSO) ? 0 : SNAPSHOT_NAMES_VDSO;

	snapshot_table__for_each(&reading->info, SNAPSHOT_TABLE_NAMED_FILES, file) {
		if (file->key == key && file->first <= nr && file->nr <= nr - file->first)
			return file;
	}
	return NULL;
}

bool snapshot_dso__is_named(struct dso *dso)
{
	const struct reading *reading = reading_of(dso__dsos(dso));

	return reading && find_names(reading, dso);
}

struct loading {
	struct dso *dso;
	size_t bytes;
	int nr;
};

static int add_symbol(void *arg, u64 start, u64 size, u8 info, const char *name)
{
	struct loading *loading = arg;
	struct dso *dso = loading->dso;
	char *demangled = dso__kernel(dso) ? NULL : dso__demangle_sym(dso, 0, name);
	struct symbol *symbol = symbol__new(start, size, ELF64_ST_BIND(info), ELF64_ST_TYPE(info),
					    demangled ?: name);

	free(demangled);
	if (!symbol)
		return -ENOMEM;

	symbols__insert(dso__symbols(dso), symbol);
	loading->nr++;
	loading->bytes += symbol_conf.priv_size + sizeof(*symbol) + strlen(symbol->name);
	return loading->bytes > LOADED_MAX ? -EFBIG : 0;
}

/*
 * A symbol that is there already is kept, unless it is of the kernel and starts elsewhere: that
 * one is from another boot, in which a module had another address. Returns how many were added.
 */
static int add_names(const struct reading *reading, const struct snapshot_named_file *file,
		     struct map *map)
{
	const struct strbuf *tables = reading->info.tables;
	const struct strbuf *text = &tables[SNAPSHOT_TABLE_NAME_TEXT];
	const struct snapshot_name *names = (const void *)tables[SNAPSHOT_TABLE_NAMES].buf;
	const bool kernel = file && file->key == SNAPSHOT_NAMES_KERNEL;
	struct loading loading = { .dso = map__dso(map) };

	for (u64 i = 0; file && i < file->nr; i++) {
		const struct snapshot_name *name = &names[file->first + i];
		const u64 start = kernel ? map__map_ip(map, name->start) : name->start;
		struct symbol *there;

		if (name->text >= text->len ||
		    !memchr(text->buf + name->text, 0, text->len - name->text) ||
		    (kernel && (name->start < map__start(map) || name->start >= map__end(map))))
			continue;

		there = dso__find_symbol_nocache(loading.dso, start);
		if (there && (!kernel || there->start == start))
			continue;
		if (there)
			there->end = start;
		if (add_symbol(&loading, start, name->size, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
			       text->buf + name->text))
			break;
	}
	return loading.nr;
}

static bool open_in_place(const struct reading *reading, struct dso *dso, const char *name,
			  struct snapshot_binary *binary)
{
	const struct dso_id *inode = dso__id_const(dso);
	const bool has_key = !dso__has_build_id(dso) &&
			     snapshot_generation__is_key(inode->ino_generation);
	const struct snapshot_sought sought = { id_of(dso), has_key ? UINT64_MAX : reading->ended };
	struct perf_record_mmap2 mmap2 = { .ino = inode->ino };

	/* An old recording does not say which file it was. */
	if (!sought.id.size && !inode->ino) {
		snapshot_binary__init(binary, snapshot_task_root__read_path(0, name));
		return binary->image.fd >= 0;
	}

	mmap2.pid = dso__nsinfo(dso) ? nsinfo__tgid(dso__nsinfo(dso)) : 0;
	mmap2.tid = mmap2.pid;
	scnprintf(mmap2.filename, sizeof(mmap2.filename), "%s", name);
	if (snapshot_binary__open(binary, &mmap2, &sought, SNAPSHOT_THROUGH_NAME) && has_key &&
	    snapshot_build_id__key(&binary->id) != inode->ino_generation)
		snapshot_image__close(&binary->image);
	return binary->image.fd >= 0;
}

static bool has_code(const struct snapshot_image *image)
{
	struct snapshot_elf elf;
	bool has = !snapshot_elf__open(&elf, image) && snapshot_elf__bytes(&elf, SNAPSHOT_ELF_CODE);

	snapshot_elf__close(&elf);
	return has;
}

bool snapshot_dso__open(struct dso *dso, struct snapshot_binary *binary,
			struct snapshot_image *debug)
{
	const struct reading *reading = reading_of(dso__dsos(dso));
	struct snapshot_image cached = { .fd = -1 };
	const char *name = dso__long_name(dso);
	const struct build_id id = id_of(dso);
	char original[PATH_MAX];

	*binary = (struct snapshot_binary){ .image.fd = -1 };
	*debug = cached;
	if (id.size) {
		cached = snapshot_cache__open(&id, "elf");
		*debug = snapshot_cache__open(&id, "debug");
	}

	/* What reads the code later is to take it from the same place, or from none. */
	dso__set_binary_type(dso, DSO_BINARY_TYPE__BUILD_ID_CACHE);
	if (reading && !has_code(&cached)) {
		if (open_in_place(reading, dso, name, binary))
			dso__set_binary_type(dso, DSO_BINARY_TYPE__SYSTEM_PATH_DSO);
		else if (snapshot_build_id__is_made_up(&id) &&
			 snapshot_cache__unalias(&id, name, original, sizeof(original)))
			open_in_place(reading, dso, original, binary);
	}

	if (binary->image.fd >= 0)
		snapshot_image__close(&cached);
	else
		snapshot_binary__init(binary, cached.fd);
	if (debug->fd < 0)
		*debug = snapshot_binary__debug_file(binary, binary->mapped.task, name);
	if (binary->id.size)
		return true;

	snapshot_image__close(&binary->image);
	snapshot_image__close(debug);
	return false;
}

static int load_binary(struct dso *dso)
{
	struct loading loading = { .dso = dso };
	struct snapshot_lookup lookup = { .found = add_symbol, .arg = &loading };
	struct snapshot_binary binary;
	struct snapshot_image debug;
	struct snapshot_elf elf;

	if (!snapshot_dso__open(dso, &binary, &debug))
		return 0;

	if (!snapshot_elf__open(&elf, &binary.image)) {
		const Elf64_Shdr *text = snapshot_elf__section(&elf, ".text");

		dso__set_is_64_bit(dso, snapshot_elf__is_64(&elf));
		if (text)
			dso__set_text_offset(dso, text->sh_addr - text->sh_offset);
		snapshot_elf__lookup(&elf, &debug, &lookup);
		symbols__fixup_duplicate(dso__symbols(dso));
		symbols__fixup_end(dso__symbols(dso), /*is_kallsyms=*/false);
	}
	snapshot_elf__close(&elf);
	snapshot_image__close(&binary.image);
	snapshot_image__close(&debug);
	return loading.nr;
}

/* While the process lives, a map that another user has put there is not trusted. */
static int open_map(struct dso *dso)
{
	struct nsinfo *nsi = dso__nsinfo(dso);
	uid_t uid = SNAPSHOT_ANY_USER;
	int pid = 0, fd = -1;
	char path[32];
	struct stat st;

	if (sscanf(strrchr(dso__long_name(dso), '/') + 1, SNAPSHOT_JIT_NAME, &pid) != 1)
		pid = 0;
	scnprintf(path, sizeof(path), "/proc/%d", pid);
	if (!stat(path, &st))
		uid = st.st_uid;

	if (nsi && nsinfo__need_setns(nsi))
		fd = snapshot_jit_map__open_as(nsinfo__tgid(nsi), nsinfo__nstgid(nsi), uid);
	if (fd < 0)
		fd = snapshot_jit_map__open_as(0, pid, uid);
	return fd < 0 ? snapshot_jit_map__open_as(0, pid, geteuid()) : fd;
}

static int load_map(struct dso *dso, int fd)
{
	struct snapshot_image map = snapshot_image__of_file(fd);
	struct loading loading = { .dso = dso };
	struct snapshot_lookup lookup = {
		.found = add_symbol, .arg = &loading, .max_lines = LINES_MAX,
	};

	snapshot_jit_map__lookup(&map, NULL, &lookup);
	snapshot_image__close(&map);
	dso__set_symtab_type(dso, loading.nr ? DSO_BINARY_TYPE__JAVA_JIT :
					       DSO_BINARY_TYPE__NOT_FOUND);
	return loading.nr;
}

static bool is_in_place(const struct reading *reading, struct dso *dso)
{
	struct snapshot_binary binary;
	bool found = open_in_place(reading, dso, dso__long_name(dso), &binary);

	snapshot_image__close(&binary.image);
	return found;
}

static bool is_stripped_go(struct dso *dso)
{
	struct snapshot_elf elf = { };
	struct snapshot_binary binary;
	struct snapshot_image debug;
	const enum dso_binary_type type = dso__binary_type(dso);
	const bool is = snapshot_dso__open(dso, &binary, &debug) &&
			!snapshot_elf__open(&elf, &binary.image) &&
			snapshot_gopclntab__section(&elf) && !snapshot_elf__has_symtab(&elf);

	/* Opening it has chosen where its code is to be read, which perf has done already. */
	dso__set_binary_type(dso, type);
	snapshot_elf__close(&elf);
	snapshot_image__close(&binary.image);
	snapshot_image__close(&debug);
	return is;
}

/* Returns how many symbols there were in the file of a user's program, or in its map. */
static int load_users(const struct reading *reading, struct dso *dso, struct map *map,
		      const struct snapshot_named_file *names)
{
	const struct build_id id = id_of(dso);
	int fd, nr = 0;

	if (sources == SNAPSHOT_SYMBOLS_FILE_ONLY)
		return 0;
	if (is_perf_pid_map_name(dso__long_name(dso)))
		return load_map(dso, open_map(dso));

	fd = snapshot_jit_map__replacement(dso);
	if (fd >= 0)
		return load_map(dso, fd);

	if (sources == SNAPSHOT_SYMBOLS_AS_PERF) {
		if (id.size || is_in_place(reading, dso) || symbol_conf.symfs[0])
			nr = dso__load(dso, map);
		/* perf's own loader finds no names in stripped Go, and no file for a made-up id. */
		if ((nr <= 0 && snapshot_build_id__is_made_up(&id)) || is_stripped_go(dso))
			return max(nr, 0) + load_binary(dso);
		return nr;
	}

	/* A JIT's saved names may have been renewed, and a debug file installed, since then. */
	if (!names || names->nr_unnamed || reading->decodes ||
	    snapshot_jit_map__pid(dso__long_name(dso)))
		nr = load_binary(dso);
	return nr;
}

struct modules {
	const struct reading *reading;
	const struct snapshot_named_file *names;
};

/* Loading the kernel's symbols loads those of its modules too. */
static int add_module_names(struct map *map, void *arg)
{
	const struct modules *modules = arg;

	if (dso__loaded(map__dso(map)) && !__map__is_kernel(map))
		add_names(modules->reading, modules->names, map);
	return 0;
}

int snapshot_symbols__load(struct dso *dso, struct map *map)
{
	const struct reading *reading = reading_of(dso__dsos(dso));
	const struct snapshot_named_file *names = reading ? find_names(reading, dso) : NULL;
	const bool is_users = !dso__kernel(dso) && !dso__is_vdso(dso) &&
			      *dso__long_name(dso) == '/';
	struct modules modules = { reading, names };
	int nr = 0, added;

	if (!reading)
		return dso__load(dso, map);

	if (is_users)
		nr = load_users(reading, dso, map, names);
	else if (!names || reading->decodes || sources == SNAPSHOT_SYMBOLS_AS_PERF)
		nr = dso__load(dso, map);

	added = add_names(reading, names, map);
	if (names && nr > 0 && dso__kernel(dso) && __map__is_kernel(map))
		maps__for_each_map(map__kmaps(map), add_module_names, &modules);

	mutex_lock(dso__lock(dso));
	dso__set_loaded(dso);
	mutex_unlock(dso__lock(dso));
	return added ? max(nr, 0) + added : nr;
}
