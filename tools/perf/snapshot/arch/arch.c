// SPDX-License-Identifier: GPL-2.0
/* The table of architectures. */
#include <elf.h>
#include <linux/kernel.h>

#include "snapshot/arch/arch.h"
#include "snapshot/arch/arm64/arm64.h"
#include "snapshot/arch/x86/x86.h"

static const struct snapshot_arch *const table[] = {
	&snapshot_arch_x86_64,
	&snapshot_arch_i386,
	&snapshot_arch_arm64,
};

static const struct snapshot_arch other = {
	.word		= sizeof(long),
	.parse_operand	= snapshot_operand__parse_as_perf,
};

const struct snapshot_arch *snapshot_arch__find(u16 e_machine)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(table); i++) {
		if (table[i]->e_machine == e_machine)
			return table[i];
	}
	return &other;
}

const struct snapshot_arch *snapshot_arch__find_by_uname(const char *uname)
{
	for (unsigned int i = 0; uname && i < ARRAY_SIZE(table); i++) {
		for (const char *const *name = table[i]->unames; *name; name++) {
			if (!strcmp(*name, uname))
				return table[i];
		}
	}
	return &other;
}

const struct snapshot_arch *snapshot_arch__host(void)
{
#if defined(__x86_64__)
	return &snapshot_arch_x86_64;
#elif defined(__i386__)
	return &snapshot_arch_i386;
#elif defined(__aarch64__)
	return &snapshot_arch_arm64;
#else
	return &other;
#endif
}

u64 snapshot_unwind_regs(void)
{
#ifdef HAVE_LIBDW_SUPPORT
	if (snapshot_arch__host()->frames)
		return snapshot_arch__host()->frames->sampled_regs;
#endif
	return 0;
}
