// SPDX-License-Identifier: GPL-2.0
/*
 * perf snapshot pack: a file and all that resolves it, for a machine that has none of that.
 * A directory is made of links to those, with a build-id cache of its own, and tar follows them.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <internal/lib.h>
#include <linux/bitmap.h>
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
#include "snapshot/base/escape.h"
#include "snapshot/base/id-map.h"
#include "snapshot/file/build-id-table.h"
#include "snapshot/binaries/add-build-id.h"
#include "snapshot/binaries/jit-elf.h"
#include "snapshot/binaries/jit-map.h"
#include "snapshot/analyze/summary.h"
#include "snapshot/cmd/commands.h"
#include "snapshot/cmd/output-file.h"

/* The directory that it unpacks to. */
#define TOP	"perf-snapshot"

struct pack {
	struct snapshot_summary summary;
	char stage[PATH_MAX];
	struct strbuf new_ids;		/* for the header's table */
	unsigned int nr_packed, nr_maps;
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

static bool add_cached(const struct pack *pack, const struct build_id *id)
{
	static const char *const files[] = { "elf", "debug", "vdso", "kallsyms" };
	char hex[SBUILD_ID_SIZE], dir[PATH_MAX], path[PATH_MAX];
	bool added = false;

	build_id__snprintf(id, hex, sizeof(hex));
	build_id_cache__linkname(hex, dir, sizeof(dir));
	for (unsigned int i = 0; i < ARRAY_SIZE(files); i++) {
		scnprintf(path, sizeof(path), "%s/%s", dir, files[i]);
		added |= add_link(path, staged_entry(pack, id, files[i]));
	}
	return added;
}

static bool add_in_place(const struct pack *pack, const struct dso *dso)
{
	struct build_id id = { };

	return is_regular_file(dso__long_name(dso)) &&
	       filename__read_build_id(dso__long_name(dso), &id) > 0 &&
	       !memcmp(id.data, dso__bid(dso)->data, id.size) &&
	       add_link(dso__long_name(dso), staged_entry(pack, dso__bid(dso), "elf"));
}

/* What a reader here would take in place of the saved symbols. */
static bool add_later_map(const struct pack *pack, const struct dso *dso)
{
	FILE *out = NULL;
	bool added = false;
	char path[32];
	int fd;

	if (!snapshot_jit_map__replaces(dso, path, sizeof(path)))
		return false;

	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0)
		out = fopen(staged_entry(pack, dso__bid(dso), "elf"), "we");
	if (out) {
		added = !snapshot_jit_elf__write(fd, lseek(fd, 0, SEEK_END), -1,
						 dso__bid(dso), out);
		fclose(out);
	}
	close(fd);
	return added;
}

/* Only its inode tells that it is still the file that was mapped. */
static bool add_with_new_id(struct pack *pack, const struct dso *dso)
{
	const char *name = dso__long_name(dso), *copy;
	struct build_id id = { .size = BUILD_ID_SIZE };
	int from = open(name, O_RDONLY | O_NONBLOCK | O_CLOEXEC), to = -1;
	struct stat st;
	bool added;

	if (!fstat(from, &st) && S_ISREG(st.st_mode) && st.st_ino == dso__id_const(dso)->ino &&
	    perf_header__has_feat(&pack->summary.input.session->header, HEADER_BUILD_ID) &&
	    getrandom(id.data, id.size, 0) > 0) {
		copy = staged_entry(pack, &id, "elf");
		to = snapshot_path__copy(from, copy) ? -1 : open(copy, O_RDWR | O_CLOEXEC);
	}
	added = to >= 0 && !snapshot_elf__add_build_id(to, &id) &&
		!snapshot_build_id_table__add(&pack->new_ids, name, &id, PERF_RECORD_MISC_USER);
	close(from);
	close(to);
	return added;
}

static int add_dso(struct dso *dso, void *arg)
{
	struct pack *pack = arg;
	const struct snapshot_hit *hit = snapshot_id_map__find(&pack->summary.hits,
							       (long)RC_CHK_ACCESS(dso));
	const char *name = dso__long_name(dso);
	bool added;

	/* Only a decoder knows where a trace has been, and a reader where a stack's copy leads. */
	if (!hit && !pack->summary.input.tool.aux_bytes &&
	    !(evlist__combined_sample_type(pack->summary.input.session->evlist) &
	      PERF_SAMPLE_STACK_USER))
		return 0;

	if (dso__has_build_id(dso)) {
		added = add_later_map(pack, dso) || add_cached(pack, dso__bid(dso)) ||
			add_in_place(pack, dso);
	} else if (is_perf_pid_map_name(name)) {
		added = add_link(name, staged(pack, "%s", name + 1));
		pack->nr_maps += added;
	} else if (*name == '/') {
		added = add_with_new_id(pack, dso);
	} else {
		return 0;
	}

	pack->nr_packed += added;
	if (!added && hit) {
		fputs("Not packed, as it is neither saved nor still there: ", stderr);
		snapshot_escape__print(stderr, name);
		fputc('\n', stderr);
	}
	return 0;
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

static int run_tar(const struct pack *pack, struct snapshot_output_file *output)
{
	const char *stage = pack->stage, *argv[] = { "tar", "-czhf", "-", "-C", stage, TOP, NULL };
	struct child_process tar = { .argv = argv, .out = dup(fileno(output->fp)) };

	if (!run_command(&tar))
		return snapshot_output_file__commit(output, 0);

	pr_err("Cannot write %s. That takes tar, gzip and room on the disk.\n", output->path);
	return -EIO;
}

static int pack_to(struct pack *pack, struct snapshot_output_file *output)
{
	char template[PATH_MAX];
	int err;

	scnprintf(template, sizeof(template), "%s/perf.pack.XXXXXX", getenv("TMPDIR") ?: "/tmp");
	snapshot_path__absolute(pack->stage, sizeof(pack->stage), template);
	if (!mkdtemp(pack->stage)) {
		pr_err("Cannot make %s: %m. Name another directory in TMPDIR.\n", template);
		return -errno;
	}

	dsos__for_each_dso(&pack->summary.input.session->machines.host.dsos, add_dso, pack);
	err = add_data(pack);
	if (err)
		pr_err("Cannot copy the file to %s: %s. Name another directory in TMPDIR.\n",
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
