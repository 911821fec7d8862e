// SPDX-License-Identifier: GPL-2.0
/* A copy gets its name in the store only once it is whole, and the original has not changed. */
#include <errno.h>
#include <linux/kernel.h>

#include "snapshot/elf/extract.h"
#include "snapshot/elf/store.h"
#include "snapshot/binaries/stored-files.h"

/* Keys in the store. Those of build ids have the top bit. */
#define DEBUG_KEY(id)	(snapshot_build_id__key(id) ^ BIT_ULL(62))
#define JIT_KEY(serial)	(serial)

static bool has_symtab(const struct snapshot_image *image)
{
	struct snapshot_elf elf;
	bool has = !snapshot_elf__open(&elf, image) && snapshot_elf__has_symtab(&elf);

	snapshot_elf__close(&elf);
	return has;
}

static bool is_stored(u64 key)
{
	struct snapshot_stored *stored = snapshot_store__get(key);

	snapshot_stored__put(stored);
	return stored;
}

/* Returns 0, -EFBIG, or another negative errno. */
static int store_parts(const struct snapshot_binary *binary, const struct snapshot_image *image,
		       unsigned int parts, u64 key)
{
	const struct build_id *id = snapshot_build_id__is_made_up(&binary->id) ? &binary->id : NULL;
	struct snapshot_image copy;
	struct snapshot_elf elf;
	int err;

	if (!snapshot_image__exists(image) || is_stored(key))
		return 0;

	err = snapshot_elf__open(&elf, image);
	if (!err && snapshot_elf__bytes(&elf, parts) > snapshot_store__file_max())
		err = -EFBIG;

	copy = snapshot_image__of_stored(err ? NULL : snapshot_store__new());
	if (copy.stored)
		err = snapshot_elf__extract(&elf, parts, id, &copy);
	if (copy.stored && !err && !snapshot_binary__has_changed(binary) &&
	    snapshot_image__has_build_id(&copy, &binary->id))
		snapshot_stored__name(copy.stored, key);
	snapshot_image__close(&copy);
	snapshot_elf__close(&elf);
	return err;
}

int snapshot_stored__add_binary(const struct snapshot_binary *binary, struct snapshot_image *debug,
				const char *name, unsigned int parts)
{
	int err = store_parts(binary, &binary->image, parts, snapshot_build_id__key(&binary->id));

	if (err || has_symtab(&binary->image) || is_stored(DEBUG_KEY(&binary->id)))
		return err;

	if (debug->fd < 0)
		*debug = snapshot_binary__debug_file(binary, binary->mapped.task, name);
	return store_parts(binary, debug, SNAPSHOT_ELF_NAMES, DEBUG_KEY(&binary->id));
}

void snapshot_stored__add_map(u64 serial, const struct snapshot_image *map)
{
	const u64 len = min(map->size, snapshot_store__file_max() / 2), from = map->size - len;
	struct snapshot_image copy = snapshot_image__of_stored(snapshot_store__new());

	if (copy.stored && !snapshot_image__copy(&copy, from, map, from, len))
		snapshot_stored__name(copy.stored, JIT_KEY(serial));
	snapshot_image__close(&copy);
}

struct snapshot_image snapshot_stored__binary(const struct build_id *id)
{
	return snapshot_image__of_stored(snapshot_store__get(snapshot_build_id__key(id)));
}

struct snapshot_image snapshot_stored__debug_file(const struct build_id *id)
{
	return snapshot_image__of_stored(snapshot_store__get(DEBUG_KEY(id)));
}

struct snapshot_image snapshot_stored__map(u64 serial)
{
	return snapshot_image__of_stored(snapshot_store__get(JIT_KEY(serial)));
}
