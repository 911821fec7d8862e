// SPDX-License-Identifier: GPL-2.0
/* The versions of a library's symbols, which its dynamic symbol table keeps apart. */
#include "snapshot/elf/versym.h"

#define VERSYM_HIDDEN	0x8000

/* A walk over the exported symbols that have one name. */
struct walk {
	const struct snapshot_executable *exe;
	const char *name;
	Elf_Data *symbols, *versions, *definitions;
	GElf_Shdr symbols_shdr, definitions_shdr;
	int index;

	GElf_Sym sym;
	struct snapshot_versym version;
};

static struct walk begin_walk(const struct snapshot_executable *exe, const char *name)
{
	struct walk walk = { .exe = exe, .name = name };
	GElf_Shdr shdr;

	walk.symbols = snapshot_executable__section(exe, ".dynsym", &walk.symbols_shdr);
	walk.versions = snapshot_executable__section(exe, ".gnu.version", &shdr);
	walk.definitions = snapshot_executable__section(exe, ".gnu.version_d",
							&walk.definitions_shdr);
	return walk;
}

static const char *version_name(const struct walk *walk, unsigned int index)
{
	GElf_Verdef definition;
	GElf_Verdaux first;

	for (int at = 0; gelf_getverdef(walk->definitions, at, &definition);
	     at += definition.vd_next) {
		if (definition.vd_ndx == index &&
		    gelf_getverdaux(walk->definitions, at + definition.vd_aux, &first))
			return elf_strptr(walk->exe->elf, walk->definitions_shdr.sh_link,
					  first.vda_name);
		/* 0 ends the list, and a damaged file must not send the walk backwards. */
		if ((int)definition.vd_next <= 0)
			break;
	}
	return NULL;
}

static bool step(struct walk *walk)
{
	while (gelf_getsym(walk->symbols, ++walk->index, &walk->sym)) {
		const char *name = elf_strptr(walk->exe->elf, walk->symbols_shdr.sh_link,
					      walk->sym.st_name);
		GElf_Versym index = 0;

		if (!name || strcmp(name, walk->name) || walk->sym.st_shndx == SHN_UNDEF)
			continue;

		gelf_getversym(walk->versions, walk->index, &index);
		walk->version.old = index & VERSYM_HIDDEN;
		index &= ~VERSYM_HIDDEN;
		walk->version.name = index > VER_NDX_GLOBAL ? version_name(walk, index) : NULL;
		return true;
	}
	return false;
}

static bool is_at(const struct walk *walk, const char *version)
{
	return version ? !strcmp(version, walk->version.name ?: "") : !walk->version.old;
}

struct snapshot_versym snapshot_versym__of(const struct snapshot_executable *exe,
					   const struct snapshot_function *symbol,
					   const char *preferred)
{
	const char *at = strchr(symbol->name, '@');
	struct walk walk = begin_walk(exe, symbol->name);
	struct snapshot_versym found = { };

	if (at)
		return (struct snapshot_versym){ at + 1 + (at[1] == '@'), at[1] != '@' };

	while (step(&walk)) {
		if (walk.sym.st_value == symbol->start && (!found.name || is_at(&walk, preferred)))
			found = walk.version;
	}
	return found;
}

bool snapshot_versym__is_indirect(const struct snapshot_executable *exe, const char *name,
				  const char *version)
{
	struct walk walk = begin_walk(exe, name);

	while (step(&walk)) {
		if (is_at(&walk, version) && GELF_ST_TYPE(walk.sym.st_info) == STT_GNU_IFUNC)
			return true;
	}
	return false;
}
