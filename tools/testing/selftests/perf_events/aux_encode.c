// SPDX-License-Identifier: GPL-2.0
/* Encode a round of steps as BTS records, or as Intel PT packets with libipt. */

#include <err.h>
#include <intel-pt.h>
#include <stdbool.h>

#include "aux_steps.h"

#define TNT_8_BITS	6
#define TICKS_PER_STEP	32
/* Decoders remember this many calls. */
#define RETURN_STACK	64

struct pt_state {
	struct pt_encoder *encoder;
	struct pt_packet_tnt tnt;
	/* Zero if the next address must be given in full. */
	__u64 last_ip;
	/* The calls whose returns the decoder can infer. */
	unsigned int depth;
	size_t *since_psb;
};

size_t encode_bts(const struct step *step, void *buf, size_t size)
{
	struct { __u64 from, to, flags; } *record = buf;
	size_t n = 0;

	do {
		if (step->kind == STEP_NOT_TAKEN)
			continue;
		if ((n + 2) * sizeof(*record) > size)
			errx(1, "a round is too long for one write");
		record[n].from = step->from;
		record[n].to = step->to;
		record[n++].flags = 0;
	} while (step++->kind != STEP_END);

	/*
	 * The end of tracing, where hardware would record the entry to the
	 * kernel. perf does not decode the last record of a buffer.
	 */
	record[n].from = record[n - 1].to;
	record[n].to = 0;
	record[n++].flags = 0;

	return n * sizeof(*record);
}

static void put(struct pt_state *pt, struct pt_packet packet)
{
	int size = pt_enc_next(pt->encoder, &packet);

	if (size < 0)
		errx(1, "libipt: %s", pt_errstr(pt_errcode(size)));
	*pt->since_psb += size;
}

static void flush_tnt(struct pt_state *pt)
{
	if (pt->tnt.bit_size)
		put(pt, (struct pt_packet){ .type = ppt_tnt_8, .payload.tnt = pt->tnt });
	pt->tnt = (struct pt_packet_tnt){};
}

static void put_tnt(struct pt_state *pt, bool taken)
{
	pt->tnt.payload = pt->tnt.payload << 1 | taken;
	if (++pt->tnt.bit_size == TNT_8_BITS)
		flush_tnt(pt);
}

static void put_ip(struct pt_state *pt, enum pt_packet_type type, __u64 ip)
{
	struct pt_packet packet = { .type = type, .payload.ip.ip = ip };

	if (pt->last_ip && ip >> 16 == pt->last_ip >> 16)
		packet.payload.ip.ipc = pt_ipc_update_16;
	else
		packet.payload.ip.ipc = pt_ipc_sext_48;

	flush_tnt(pt);
	put(pt, packet);
	pt->last_ip = ip;
}

static void put_time_and_mode(struct pt_state *pt, __u64 tsc)
{
	put(pt, (struct pt_packet){ .type = ppt_tsc, .payload.tsc.tsc = tsc });
	put(pt, (struct pt_packet){
		.type = ppt_mode,
		.payload.mode.leaf = pt_mol_exec,
		.payload.mode.bits.exec = pt_set_exec_mode(ptem_64bit),
	});
}

/* A sync point. @ip is the next instruction, or zero between two rounds. */
static void put_psb_if_due(struct pt_state *pt, __u64 tsc, __u64 ip)
{
	if (*pt->since_psb < PT_PSB_PERIOD)
		return;

	flush_tnt(pt);
	*pt->since_psb = 0;
	pt->last_ip = 0;
	pt->depth = 0;

	put(pt, (struct pt_packet){ .type = ppt_psb });
	put_time_and_mode(pt, tsc);
	if (ip)
		put_ip(pt, ppt_fup, ip);
	put(pt, (struct pt_packet){ .type = ppt_psbend });
}

static void put_step(struct pt_state *pt, const struct step *step)
{
	switch (step->kind) {
	case STEP_BEGIN:
		put_ip(pt, ppt_tip_pge, step->to);
		break;
	case STEP_END:
		put_ip(pt, ppt_tip_pgd, step->to);
		break;
	case STEP_NOT_TAKEN:
	case STEP_TAKEN:
		put_tnt(pt, step->kind == STEP_TAKEN);
		break;
	case STEP_INDIRECT_JUMP:
		put_ip(pt, ppt_tip, step->to);
		break;
	case STEP_INDIRECT_CALL:
		put_ip(pt, ppt_tip, step->to);
		pt->depth += pt->depth < RETURN_STACK;
		break;
	case STEP_CALL:
		pt->depth += pt->depth < RETURN_STACK;
		break;
	case STEP_RETURN:
		if (pt->depth) {
			pt->depth--;
			put_tnt(pt, true);
		} else {
			put_ip(pt, ppt_tip, step->to);
		}
		break;
	default:
		break;
	}
}

size_t encode_pt(const struct step *step, void *buf, size_t size, __u64 tsc, bool timed,
		 size_t *since_psb)
{
	struct pt_state pt = { .since_psb = since_psb };
	struct pt_config config;
	uint64_t used;

	pt_config_init(&config);
	config.begin = buf;
	config.end = config.begin + size;
	pt.encoder = pt_alloc_encoder(&config);
	if (!pt.encoder)
		errx(1, "libipt: no encoder");

	put_psb_if_due(&pt, tsc, 0);
	put_time_and_mode(&pt, tsc);
	for (; step->kind != STEP_END; step++) {
		put_step(&pt, step);
		if (timed && step->kind != STEP_BEGIN) {
			flush_tnt(&pt);
			tsc += TICKS_PER_STEP;
			put(&pt, (struct pt_packet){ .type = ppt_tsc, .payload.tsc.tsc = tsc });
		}
		put_psb_if_due(&pt, tsc, step->to);
	}
	put_step(&pt, step);

	pt_enc_get_offset(pt.encoder, &used);
	pt_free_encoder(pt.encoder);
	return used;
}
