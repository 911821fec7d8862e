// SPDX-License-Identifier: GPL-2.0
/* Messages from libbpf, and offsets from the kernel's BTF. */
#include <string.h>
#include <bpf/btf.h>

#include "util/debug.h"
#include "snapshot/stall/bpf.h"

int snapshot_bpf__print(enum libbpf_print_level level __maybe_unused, const char *format,
			va_list args)
{
	return veprintf(1, verbose, format, args);
}

u32 snapshot_bpf__offset(const char *type, const char *member, u32 *size)
{
	struct btf *btf = btf__load_vmlinux_btf();
	const int id = btf ? btf__find_by_name_kind(btf, type, BTF_KIND_STRUCT) : -1;
	const struct btf_type *found = id < 0 ? NULL : btf__type_by_id(btf, id);
	u32 offset = 0;

	for (u32 i = 0; found && i < (u32)btf_vlen(found); i++) {
		const struct btf_member *each = &btf_members(found)[i];

		if (strcmp(btf__name_by_offset(btf, each->name_off), member))
			continue;

		offset = btf_member_bit_offset(found, i) / 8;
		if (size)
			*size = btf__resolve_size(btf, each->type);
	}
	btf__free(btf);
	return offset;
}
