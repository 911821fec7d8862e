/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What aux_stepper saw a function do, and its encodings as hardware trace.
 *
 * A steps file has one line for each branch instruction that was executed:
 * "ROUND KIND FROM TO". A round is one call of the function.
 */
#ifndef AUX_STEPS_H
#define AUX_STEPS_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

enum step_kind {
	STEP_NONE		= 0,
	STEP_BEGIN		= 'B',	/* into the function; FROM is 0 */
	STEP_END		= 'E',	/* its own return */
	STEP_NOT_TAKEN		= 'n',
	STEP_TAKEN		= 't',
	STEP_JUMP		= 'j',
	STEP_CALL		= 'c',
	STEP_INDIRECT_JUMP	= 'J',
	STEP_INDIRECT_CALL	= 'C',
	STEP_RETURN		= 'r',
};

struct step {
	enum step_kind kind;
	__u64 from, to;
};

/*
 * Each encodes the round that begins at @step, and returns the size, or exits
 * if @size is too small. A round decodes whether or not its predecessor was
 * stored. @since_psb counts the bytes since the area's last sync point; start
 * it at PT_PSB_PERIOD. If @timed, the TSC goes on a little at each branch.
 */
#define PT_PSB_PERIOD	2048

size_t encode_bts(const struct step *step, void *buf, size_t size);
size_t encode_pt(const struct step *step, void *buf, size_t size, __u64 tsc, bool timed,
		 size_t *since_psb);

/* The function of aux_workload that is stepped. */
unsigned int traced(unsigned int round);

#endif /* AUX_STEPS_H */
