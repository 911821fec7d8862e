// SPDX-License-Identifier: GPL-2.0
/* Operands: a number, a register, [BASE], [BASE, OFFSET] and [BASE, INDEX, EXTENSION SHIFT]. */
#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "snapshot/arch/arm64/arm64.h"

#define LOW_BITS	":lo12:"

/* Returns where its name ends, or NULL. */
static const char *parse_register(struct snapshot_operand_reg *reg, const char *text)
{
	unsigned long nr = ARM64_SP;
	char *end = (char *)text + strlen("sp");

	if ((*text == 'x' || *text == 'w') && isdigit(text[1]))
		nr = strtoul(text + 1, &end, 10);
	else if (!strstarts(text, "sp"))
		return NULL;

	if (nr == ARM64_SP)
		strcpy(reg->name, "%sp");
	else if (nr == ARM64_LR)
		strcpy(reg->name, "%lr");
	else
		scnprintf(reg->name, sizeof(reg->name), "%%x%lu", nr);
	reg->offset = nr * sizeof(u64);
	reg->size = *text == 'w' ? sizeof(u32) : sizeof(u64);
	return nr <= ARM64_SP ? end : NULL;
}

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, " #");
}

static const char *parse_index(struct snapshot_operand *operand, const char *text)
{
	char *end;

	operand->scale = 1;
	if (*text != ',')
		return text;

	text = skip_blanks(text + 1);
	if (strstarts(text, "sxt"))
		operand->index.size = -operand->index.size;
	while (isalpha(*text))
		text++;
	operand->scale <<= strtoul(skip_blanks(text), &end, 10) % 8;
	return end;
}

static bool parse_address(struct snapshot_operand *operand, const char *text)
{
	const char *end;

	operand->in_memory = true;
	text = parse_register(&operand->base, text);
	if (!text || *text != ',')
		return text && !strcmp(text, "]");

	text = skip_blanks(text + 1);
	end = parse_register(&operand->index, text);
	if (end) {
		end = parse_index(operand, end);
	} else {
		operand->symbol_mask = strstarts(text, LOW_BITS) ? 0xfff : 0;
		end = snapshot_operand__parse_sum(operand,
						  text + !!operand->symbol_mask * strlen(LOW_BITS));
	}
	return end && !strcmp(end, "]");
}

bool snapshot_arm64__parse_operand(struct snapshot_operand *operand, const char *text,
				   u16 e_machine __maybe_unused)
{
	const char *end;

	if (*text == '[')
		return parse_address(operand, text + 1);
	if (!strcmp(text, "xzr") || !strcmp(text, "wzr"))
		return true;

	end = parse_register(&operand->base, text) ?:
	      snapshot_operand__parse_sum(operand, skip_blanks(text));
	return end && !*end && !operand->symbol;
}
