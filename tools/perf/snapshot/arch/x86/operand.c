// SPDX-License-Identifier: GPL-2.0
/* Operands in AT&T's syntax: $SUM, %REG, and SUM(%BASE,%INDEX,SCALE) with any part left out. */
#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>

#include "snapshot/arch/x86/x86.h"

/* In the order of x86-64's struct pt_regs, each with the names of its parts. */
static const char *const registers[] = {
	" r15 r15d r15w r15b ", " r14 r14d r14w r14b ", " r13 r13d r13w r13b ",
	" r12 r12d r12w r12b ", " bp rbp ebp bpl ", " bx rbx ebx bl bh ", " r11 r11d r11w r11b ",
	" r10 r10d r10w r10b ", " r9 r9d r9w r9b ", " r8 r8d r8w r8b ", " ax rax eax al ah ",
	" cx rcx ecx cl ch ", " dx rdx edx dl dh ", " si rsi esi sil ", " di rdi edi dil ", "",
	" ip rip ", "", "", " sp rsp esp spl ",
};

/* Returns where its name ends, or NULL. */
static const char *parse_register(struct snapshot_operand_reg *reg, const char *text, bool wide)
{
	const char *end = text + 1;
	char word[16];

	while (*text == '%' && isalnum(*end))
		end++;
	if (*text != '%' || end == text + 1)
		return NULL;

	scnprintf(word, sizeof(word), " %.*s ", (int)(end - text - 1), text + 1);
	for (unsigned int i = 0; i < ARRAY_SIZE(registers); i++) {
		const char *name = registers[i] + 1;

		if (!strstr(registers[i], word))
			continue;

		scnprintf(reg->name, sizeof(reg->name), "%%%.*s", (int)strcspn(name, " "), name);
		reg->offset = wide ? (int)(i * sizeof(u64)) : -1;
		reg->shift = end[-1] == 'h' ? 8 : 0;
		reg->size = sizeof(u64);
		return end;
	}
	return NULL;
}

static bool parse_address(struct snapshot_operand *operand, const char *text, bool wide)
{
	char *end;

	operand->in_memory = true;
	if (*text != '(')
		text = snapshot_operand__parse_sum(operand, text);
	if (!text || *text++ != '(')
		return text && !text[-1];

	if (*text != ',')
		text = parse_register(&operand->base, text, wide);
	if (text && *text == ',') {
		text = parse_register(&operand->index, text + 1, wide);
		operand->scale = 1;
	}
	if (text && *text == ',') {
		operand->scale = strtoul(text + 1, &end, 10);
		text = end;
	}

	/* Without a symbol, that would be relative to an instruction which is not there. */
	operand->relative = !strcmp(operand->base.name, "%ip");
	return text && !strcmp(text, ")") && (operand->symbol || !operand->relative);
}

bool snapshot_x86__parse_operand(struct snapshot_operand *operand, const char *text, u16 e_machine)
{
	const bool wide = e_machine == EM_X86_64;

	if (*text == '$')
		text = snapshot_operand__parse_sum(operand, text + 1);
	else if (*text == '%')
		text = parse_register(&operand->base, text, wide);
	else
		return parse_address(operand, text, wide);
	return text && !*text;
}
