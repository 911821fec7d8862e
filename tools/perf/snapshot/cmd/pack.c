// SPDX-License-Identifier: GPL-2.0
/*
 * perf snapshot pack: a file and all that resolves it, for a machine that has none of that.
 * It is staged in a directory with a build-id cache of its own. Of what a user controls, only code
 * and names are copied there; the rest is links, which tar follows.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <internal/lib.h>
#include <linux/bitmap.h>
#include <linux/sizes.h>
#include <subcmd/parse-options.h>
#include <subcmd/run-command.h>

#include "util/debug.h"
#include "util/dso.h"
#include "util/dsos.h"
#include "util/evlist.h"
#include "util/path.h"
#include "util/session.h"
#include "util/symbol.h"
#include "util/util.h"
#include "util/vdso.h"
#include "snapshot/base/escape.h"
#include "snapshot/base/id-map.h"
#include "snapshot/file/build-id-table.h"
#include "snapshot/binaries/binary.h"
#include "snapshot/elf/extract.h"
#include "snapshot/binaries/jit-elf.h"
#include "snapshot/binaries/jit-map.h"
#include "snapshot/binaries/load.h"
#include "snapshot/analyze/summary.h"
#include "snapshot/cmd/commands.h"
#include "snapshot/cmd/output-file.h"
#include "snapshot/cmd/unpack.h"

#define TOP	SNAPSHOT_PACK_TOP

/* The size limit of one file. Beyond it the DWARF is left out, and then the code. */
#define FILE_MAX	((u64)SZ_1G)

struct pack {
	struct snapshot_summary summary;
	char stage[PATH_MAX];
	struct strbuf new_ids;		/* for the header's table */
	unsigned int nr_packed, nr_maps;
	bool decodes;			/* so its samples do not tell all that is needed */
	int err;
};

/* Makes the directories of a file in the stage, and returns its path. */
static __printf(2, 3) const char *staged(const struct pack *pack, const char *format, ...)
{
	static char path[PATH_MAX];
	int len = scnprintf(path, sizeof(path), "%s/" TOP "/", pack->stage);
	va_list args;
	char *last;

	va_start(args, format);
	vscnprintf(path + len, sizeof(path) - len, format, args);
	va_end(args);

	last = strrchr(path, '/');
	*last = '\0';
	mkdir_p(path, 0700);
	*last = '/';
	return path;
}

static const char *staged_entry(const struct pack *pack, const struct build_id *id,
				const char *file)
{
	char hex[SBUILD_ID_SIZE];

	build_id__snprintf(id, hex, sizeof(hex));
	if (!strcmp(file, "kallsyms"))
		return staged(pack, ".debug/%s/%s/%s", DSO__NAME_KALLSYMS, hex, file);
	return staged(pack, ".debug/.build-id/%.2s/%s/%s", hex, hex + 2, file);
}

static bool add_link(const char *from, const char *to)
{
	char real[PATH_MAX];

	return realpath(from, real) && is_regular_file(real) && !access(real, R_OK) &&
	       (!symlink(real, to) || errno == EEXIST);
}

/* The kernel, its modules and the vdso are root's own, and are packed as they are. */
static bool add_kernel_file(const struct pack *pack, const struct dso *dso)
{
	static const char *const files[] = { "elf", "debug", "vdso", "kallsyms" };
	char hex[SBUILD_ID_SIZE], dir[PATH_MAX], path[PATH_MAX];
	const struct build_id *id = dso__bid(dso);
	struct build_id found = { };
	bool added = false;

	build_id__snprintf(id, hex, sizeof(hex));
	build_id_cache__linkname(hex, dir, sizeof(dir));
	for (unsigned int i = 0; i < ARRAY_SIZE(files); i++) {
		scnprintf(path, sizeof(path), "%s/%s", dir, files[i]);
		added |= add_link(path, staged_entry(pack, id, files[i]));
	}
	return added || (is_regular_file(dso__long_name(dso)) &&
			 filename__read_build_id(dso__long_name(dso), &found) > 0 &&
			 !memcmp(found.data, id->data, found.size) &&
			 add_link(dso__long_name(dso), staged_entry(pack, id, "elf")));
}

static struct snapshot_image create(const char *path)
{
	return snapshot_image__of_file(open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
}

/* A file that cannot be read is only left out, but a stage that is full fails the pack. */
static bool keep(struct pack *pack, struct snapshot_image *file, const char *path, int err)
{
	snapshot_image__close(file);
	if (err)
		unlink(path);
	if (err == -ENOSPC || err == -EDQUOT)
		pack->err = err;
	return !err;
}

static bool add_extract(struct pack *pack, const struct snapshot_image *image,
			const struct build_id *id, const char *file)
{
	const char *path = staged_entry(pack, id, file);
	struct snapshot_image out = create(path);
	struct snapshot_elf elf;
	int err = snapshot_elf__open(&elf, image);
	const unsigned int parts = snapshot_elf__parts_for(&elf, FILE_MAX);

	if (!err && !parts)
		err = -EFBIG;
	err = err ?: snapshot_elf__extract(&elf, parts,
					   snapshot_image__has_build_id(image, id) ? NULL : id,
					   &out);
	snapshot_elf__close(&elf);
	return keep(pack, &out, path, err);
}

/* One without a build id gets the id that is made up for it, here and in the header's table. */
static bool add_binary(struct pack *pack, struct dso *dso)
{
	struct perf_header *header = &pack->summary.input.session->header;
	const bool has_id = dso__has_build_id(dso);
	struct snapshot_binary binary;
	struct snapshot_image debug;
	const struct build_id *id;
	bool added;

	if (!snapshot_dso__open(dso, &binary, &debug))
		return false;

	id = has_id ? dso__bid(dso) : &binary.id;
	added = (has_id || perf_header__has_feat(header, HEADER_BUILD_ID)) &&
		add_extract(pack, &binary.image, id, "elf") &&
		(has_id || !snapshot_build_id_table__add(&pack->new_ids, dso__long_name(dso), id,
							 PERF_RECORD_MISC_USER));
	if (added && debug.fd >= 0)
		add_extract(pack, &debug, id, "debug");
	snapshot_image__close(&binary.image);
	snapshot_image__close(&debug);
	return added;
}

/* Only the symbols that are needed, as they were loaded. Returns -ENOENT if there is none. */
static int write_map(const struct pack *pack, struct dso *dso, struct snapshot_image *out)
{
	char line[SNAPSHOT_SYMBOL_MAX + 64];
	struct rb_node *node;
	struct symbol *symbol;
	int err = 0;

	dso__for_each_symbol(dso, symbol, node) {
		int len;

		if (err ||
		    (!pack->decodes && !hashmap__find(&pack->summary.jit_symbols, symbol, NULL)))
			continue;

		len = scnprintf(line, sizeof(line), "%llx %llx %.*s\n",
				(unsigned long long)symbol->start,
				(unsigned long long)symbol->end - symbol->start,
				SNAPSHOT_SYMBOL_MAX, symbol->name);
		err = snapshot_image__write(out, line, len, out->size);
	}
	return err ?: out->size ? 0 : -ENOENT;
}

static bool add_map(struct pack *pack, struct dso *dso)
{
	const char *path = staged(pack, "tmp%s", strrchr(dso__long_name(dso), '/'));
	struct snapshot_image out = create(path);
	bool added = keep(pack, &out, path, write_map(pack, dso, &out));

	pack->nr_maps += added;
	return added;
}

/* A JIT's names may have come from a later map, from the cache or from the file itself. */
static bool add_jit(struct pack *pack, struct dso *dso)
{
	struct snapshot_image map = snapshot_image__of_file(memfd_create("perf-map", MFD_CLOEXEC));
	const struct snapshot_lookup all = { .max_lines = SIZE_MAX };
	const char *path = staged_entry(pack, dso__bid(dso), "elf");
	struct snapshot_image out = create(path);
	int err = write_map(pack, dso, &map) ?:
		  snapshot_jit_elf__write(&map, NULL, all, dso__bid(dso), &out);

	snapshot_image__close(&map);
	return keep(pack, &out, path, err);
}

static int add_dso(struct dso *dso, void *arg)
{
	struct pack *pack = arg;
	const struct snapshot_sampled_dso *hit = snapshot_id_map__find(&pack->summary.hits,
								       (long)RC_CHK_ACCESS(dso));
	const char *name = dso__long_name(dso);
	bool added;

	if (!hit && !pack->decodes)
		return 0;

	if (dso__kernel(dso) || dso__is_vdso(dso) || *name != '/') {
		if (!dso__has_build_id(dso))
			return 0;
		added = add_kernel_file(pack, dso);
	} else if (is_perf_pid_map_name(name)) {
		added = add_map(pack, dso);
	} else {
		added = (snapshot_jit_map__pid(name) && add_jit(pack, dso)) ||
			add_binary(pack, dso);
	}

	pack->nr_packed += added;
	if (!added && hit && !pack->err)
		fprintf(stderr, "Not packed, as it is neither saved nor still there: %s\n",
			snapshot_escaped(name).s);
	return pack->err;
}

/* The longer table goes at the end of a copy. */
static int add_data(struct pack *pack)
{
	struct perf_session *session = pack->summary.input.session;
	struct perf_file_section table[HEADER_FEAT_BITS], *ids;
	const char *path = staged(pack, "perf.data");
	const int from = perf_data__fd(session->data);
	int to, err;

	if (!pack->new_ids.len || session->header.needs_swap)
		return add_link(session->data->path, path) ? 0 : -errno;

	err = perf_header__read_sections(&session->header, from, table) ?:
	      snapshot_path__copy(from, path);
	ids = &table[bitmap_weight(session->header.adds_features, HEADER_BUILD_ID)];
	err = err ?: strbuf_grow(&pack->new_ids, ids->size);
	to = err ? -1 : open(path, O_WRONLY | O_CLOEXEC);
	if (to < 0)
		return err ?: -errno;

	preadn(from, pack->new_ids.buf + pack->new_ids.len, ids->size, ids->offset);
	*ids = (struct perf_file_section){ lseek(to, 0, SEEK_END), pack->new_ids.len + ids->size };
	if (writen(to, pack->new_ids.buf, ids->size) < 0 ||
	    pwrite(to, ids, sizeof(*ids),
		   session->header.feat_offset + (ids - table) * sizeof(*ids)) < 0)
		err = -errno;
	close(to);
	return err;
}

/* tar follows the links in the stage (-h), and keeps sparse files sparse (-S). */
static int run_tar(const struct pack *pack, struct snapshot_output_file *output)
{
	const char *stage = pack->stage, *argv[] = { "tar", "-czhSf", "-", "-C", stage, TOP, NULL };
	struct child_process tar = { .argv = argv, .out = dup(fileno(output->fp)) };

	if (!run_command(&tar))
		return snapshot_output_file__commit(output, 0);

	pr_err("Cannot write %s. That takes tar, gzip and room on the disk.\n", output->path);
	return -EIO;
}

static int pack_to(struct pack *pack, struct snapshot_output_file *output)
{
	struct perf_session *session = pack->summary.input.session;
	char template[PATH_MAX];
	int err;

	scnprintf(template, sizeof(template), "%s/perf.pack.XXXXXX", getenv("TMPDIR") ?: "/tmp");
	snapshot_path__absolute(pack->stage, sizeof(pack->stage), template);
	if (!mkdtemp(pack->stage)) {
		pr_err("Cannot make %s: %m. Name another directory in TMPDIR.\n", template);
		return -errno;
	}

	pack->decodes = snapshot_session__needs_code(session);
	err = dsos__for_each_dso(&session->machines.host.dsos, add_dso, pack) ?: add_data(pack);
	if (err)
		pr_err("Cannot copy the files to %s: %s. Name another directory in TMPDIR.\n",
		       pack->stage, strerror(-err));
	err = err ?: run_tar(pack, output);
	rm_rf(pack->stage);
	return err;
}

static void say_packed(const struct pack *pack, const char *path)
{
	fprintf(stderr, "[ perf snapshot: packed with the symbols of %u files. ", pack->nr_packed);
	fprintf(stderr, "Unpack it with tar, and in %s/ run: %s ]\n", TOP,
		"perf --buildid-dir \"$PWD/.debug\" report -f");
	if (pack->nr_maps)
		fputs("Before that, copy the maps in its tmp/ to /tmp.\n", stderr);
	if (strcmp(path, "-"))
		snapshot_escape__print_path(path);
}

int cmd_snapshot_pack(int argc, const char **argv)
{
	static const char *const usage[] = { "perf snapshot pack [<options>] [<file>]", NULL };
	const char *path = NULL, *output_path = NULL;
	struct pack pack = { };
	const struct option options[] = {
		OPT_STRING('i', "input", &path, "file", "the file to read (perf.data)"),
		OPT_STRING('o', "output", &output_path, "file",
			   "the file to write (<file>.tar.gz), or -"),
		OPT_BOOLEAN('f', "force", &pack.summary.input.data.force,
			    "read another user's file"),
		OPT_END()
	};
	struct snapshot_output_file output;
	char name[PATH_MAX];
	int err;

	snapshot_summary__init(&pack.summary);
	argc = parse_options(argc, argv, options, usage, 0);
	if (argc > !path)
		usage_with_options(usage, options);

	path = argc ? argv[0] : path ?: "perf.data";
	scnprintf(name, sizeof(name), "%s.tar.gz",
		  strrchr(path, '/') ? strrchr(path, '/') + 1 : path);
	output_path = output_path ?: name;

	err = snapshot_summary__read(&pack.summary, path);
	if (!err && (!strcmp(path, "-") || !is_regular_file(path))) {
		pr_err("Only a regular file can be packed; name one.\n");
		err = -EINVAL;
	}
	err = err ?: snapshot_output_file__open_beside(&output, output_path,
						       perf_data__fd(&pack.summary.input.data));
	if (!err) {
		err = pack_to(&pack, &output);
		snapshot_output_file__close(&output);
	}
	if (!err)
		say_packed(&pack, output_path);
	strbuf_release(&pack.new_ids);
	snapshot_summary__exit(&pack.summary);
	return err;
}
