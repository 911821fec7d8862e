// SPDX-License-Identifier: GPL-2.0
/* Each job borrows its file for as short a time as it can, and never across a wait for the disk. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>

#include "util/symbol.h"
#include "snapshot/base/message.h"
#include "snapshot/elf/extract.h"
#include "snapshot/binaries/holder-jobs.h"
#include "snapshot/binaries/task-root.h"

struct answer {
	struct snapshot_image file;
	u64 room, nr_named;
};

static int copy_tables(const struct snapshot_loan *loan, struct answer *answer)
{
	struct snapshot_elf elf;
	int err = snapshot_elf__open(&elf, &loan->binary.image);

	err = err ?: snapshot_elf__extract_tables(&elf, &loan->debug, 0, answer->room,
						  &answer->file);
	snapshot_elf__close(&elf);
	return err;
}

static int add_name(void *arg, u64 start, u64 size, u8 info __maybe_unused, const char *name)
{
	struct {
		struct snapshot_named named;
		char name[SNAPSHOT_SYMBOL_MAX];
	} row;
	const size_t len = sizeof(row.named) + strlen(name) + 1;
	struct answer *answer = arg;

	if (answer->file.size + len > answer->room)
		return -EFBIG;

	row.named = (struct snapshot_named){ start, size };
	strcpy(row.name, name);
	return snapshot_image__write(&answer->file, &row, len, answer->file.size);
}

static int find_names(const struct snapshot_loan *loan, bool is_jit, int sock,
		      struct answer *answer)
{
	struct snapshot_lookup lookup = { .found = add_name, .arg = answer };
	struct snapshot_elf elf = { };
	int addresses, err;
	char byte;

	snapshot_message__receive(sock, &byte, sizeof(byte), &addresses);
	if (addresses < 0)
		return -EINVAL;

	err = snapshot_lookup__read_addresses(&lookup, addresses);
	if (is_jit)
		err = err ?: snapshot_jit_map__lookup(&loan->binary.image, &loan->growth, &lookup);
	else
		err = err ?: snapshot_elf__open(&elf, &loan->binary.image) ?:
		      snapshot_elf__lookup(&elf, &loan->debug, &lookup);

	/* The names that there was room for are right. */
	answer->nr_named = err ? 0 : lookup.nr_named;
	snapshot_elf__close(&elf);
	free(lookup.addresses);
	close(addresses);
	return err == -EFBIG ? 0 : err;
}

void snapshot_holder__answer(const struct snapshot_holder_request *request, int sock)
{
	const bool tables = request->op == SNAPSHOT_HOLDER_TABLES;
	struct answer answer = {
		snapshot_image__of_file(memfd_create("perf-files", MFD_CLOEXEC)), request->room, 0,
	};
	struct snapshot_loan loan;
	int err;

	if (!snapshot_loan__take(&loan, request,
				 tables ? SNAPSHOT_NEED_FRAMES : SNAPSHOT_NEED_SYMBOLS))
		err = -ENOENT;
	else if (tables)
		err = copy_tables(&loan, &answer);
	else
		err = find_names(&loan, request->save.kind == SNAPSHOT_SAVE_JIT, sock, &answer);

	/* What was read from a file that has been rewritten may be of either version. */
	if (err || snapshot_binary__has_changed(&loan.binary))
		snapshot_image__close(&answer.file);
	snapshot_message__send(sock, &answer.nr_named, sizeof(answer.nr_named), answer.file.fd);
	snapshot_image__close(&answer.file);
	snapshot_loan__put(&loan);
}

int snapshot_holder__save_loan(const struct snapshot_holder_request *request,
			       struct snapshot_loan *loan)
{
	struct snapshot_cache_draft draft;
	int err = snapshot_cache__write_binary(&draft, &request->save, &loan->binary, &loan->debug);

	snapshot_loan__put(loan);
	return snapshot_cache__add_binary(&draft, &request->save, request->mmap2.filename, err);
}

/* If the file is taken away or overwritten meanwhile, its stored copy still has the names. */
static int save_binary(const struct snapshot_holder_request *request, enum snapshot_cached cached)
{
	int err = -ENOENT;

	for (int need = SNAPSHOT_NEED_CODE; need <= SNAPSHOT_NEED_STORED; need++) {
		struct snapshot_loan loan;

		if (!snapshot_loan__take(&loan, request, need) ||
		    (cached && loan.binary.image.stored)) {
			snapshot_loan__put(&loan);
			return cached ? 0 : err;
		}

		err = snapshot_holder__save_loan(request, &loan);
		if (err != -ESTALE)
			break;
	}
	return err;
}

/* If the map is taken away meanwhile, its stored copy still has the names. */
static int save_map(const struct snapshot_holder_request *request, int addresses)
{
	int err = -ESTALE;

	for (int need = SNAPSHOT_NEED_CODE; need <= SNAPSHOT_NEED_STORED && err == -ESTALE;
	     need++) {
		struct snapshot_loan loan;

		err = !snapshot_loan__take(&loan, request, need) ? -ENOENT :
		      snapshot_cache__add_jit(&request->save, request->mmap2.filename,
					      &loan.binary.image, &loan.growth, addresses);
		snapshot_loan__put(&loan);
	}
	return err;
}

/* Only its name tells whether a module is compressed, so perf's own code identifies it. */
static int open_kernel_file(const struct snapshot_holder_request *request)
{
	const char *path = request->mmap2.filename;
	struct build_id id = { };

	if (request->save.kind == SNAPSHOT_SAVE_KALLSYMS)
		return open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
	if (filename__read_build_id(path, &id) <= 0 ||
	    memcmp(id.data, request->save.id.data, request->save.id.size))
		return -1;
	return snapshot_task_root__read(open(path, O_PATH | O_CLOEXEC));
}

int snapshot_holder__save(const struct snapshot_holder_request *request, int addresses)
{
	const struct snapshot_save *save = &request->save;
	const char *name = request->mmap2.filename;
	enum snapshot_cached cached = SNAPSHOT_CACHED_NOTHING;
	const struct snapshot_image *image;
	struct snapshot_loan loan;
	int err;

	if (save->kind == SNAPSHOT_SAVE_NOTHING) {
		snapshot_cache__trim(save);
		return 0;
	}

	if (save->kind != SNAPSHOT_SAVE_JIT_AGAIN)
		cached = snapshot_cache__find(save);
	if (cached == SNAPSHOT_CACHED_ALL)
		return 0;
	if (save->kind == SNAPSHOT_SAVE_BINARY)
		return save_binary(request, cached);
	if (save->kind >= SNAPSHOT_SAVE_JIT)
		return save_map(request, addresses);

	snapshot_loan__take(&loan, request, SNAPSHOT_NEED_CODE);
	if (save->kind == SNAPSHOT_SAVE_KALLSYMS || save->kind == SNAPSHOT_SAVE_MODULE)
		loan.binary.image.fd = open_kernel_file(request);

	image = &loan.binary.image;
	if (!snapshot_image__exists(image))
		err = -ENOENT;
	else
		err = snapshot_cache__add_file(save, name, image->fd);
	snapshot_loan__put(&loan);
	return err;
}
