#!/bin/bash
# perf snapshot: calls from AUX trace in a timeline
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and jq and perl have variables of their own.
# shellcheck disable=SC2317,SC2016
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot.sh
. "$(dirname "$0")/../lib/snapshot.sh"

# shellcheck source=../lib/snapshot_command.sh
. "$tests_dir/lib/snapshot_command.sh"

# shellcheck source=../lib/snapshot_aux.sh
. "$tests_dir/lib/snapshot_aux.sh"

# Each call that perf script decodes starts a slice, in the same order.
calls()
{
	{ aux_init "$case_dir" && aux_claim "$1"; } || skip "${aux_skip:-the unit cannot be used}"
	aux_prepare -n 4
	record -N -m 256K,32K -e "$aux_event" --overwrite --per-thread -- "${aux_workload[@]}"
	aux_wait_batch "$recorder" 1
	snap
	"$reader" script --itrace=c -G -F hw:flags,addr,sym,ip |
		awk '$1 == "call" && $NF != "[unknown]" { print $NF }' >called
	is "$(wc -l <called)" -ge 10 "calls decoded"

	slices perf.data
	jq 'map(select(.pid < 4194304))' "$out" >threads
	mv threads "$out"
	holds 'any(.stack | length >= 3)' 'all(select(.stack).dur > 0)' \
	      'any(.name == "thread_name" and (.args.name | test("^aux_workload [0-9]+: calls")))'
	jq -r 'map(select(.stack)) | sort_by(.ts)[].name' "$out" >drawn
	awk 'NR == FNR { called[n++] = $0; next } $0 == called[i + 0] { i++ } END { exit i != n }' \
		called drawn || fail "the slices lack some of the calls"
	[ "$aux_real" = 1 ] || is "$(wc -l <drawn)" -le $((2 * $(wc -l <called))) "slices"
}

check "calls pt" "pt: the timeline has each call, nested"
check_also "calls bts" "bts: the timeline has each call, nested"
finish
