// SPDX-License-Identifier: GPL-2.0
/* What the assemblers' operands have in common. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>

#include "util/perf_regs.h"
#include "snapshot/arch/operand.h"

static bool is_in_symbol(char c)
{
	return isalnum(c) || c == '_' || c == '.' || c == '$';
}

const char *snapshot_operand__parse_sum(struct snapshot_operand *operand, const char *text)
{
	do {
		const bool negative = *text == '-';
		char *end;

		text += negative || *text == '+';
		if (isdigit(*text)) {
			const u64 number = strtoull(text, &end, 0);

			operand->offset += negative ? -number : number;
			text = end;
			continue;
		}
		if (negative || operand->symbol || !is_in_symbol(*text))
			return NULL;

		for (operand->symbol = text; is_in_symbol(*text); text++)
			operand->symbol_len++;
	} while (*text == '+' || *text == '-');
	return text;
}

bool snapshot_operand__parse_as_perf(struct snapshot_operand *operand, const char *text,
				     u16 e_machine __maybe_unused)
{
	char *copy = strdup(text), *fetch = NULL;
	long long offset = 0;
	bool known = copy && perf_sdt_arg_parse_op(e_machine, copy, &fetch) == SDT_ARG_VALID;

	if (known)
		operand->in_memory =
			sscanf(fetch, "%lli(%7[^)])", &offset, operand->base.name) == 2;
	if (known && !operand->in_memory)
		known = sscanf(fetch, "%7s", operand->base.name) == 1 && *fetch == '%';
	operand->offset = offset;
	operand->base.offset = -1;
	free(fetch);
	free(copy);
	return known;
}
