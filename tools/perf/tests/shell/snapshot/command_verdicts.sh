#!/bin/bash
# Flight recorder: perf snapshot why, on recordings of each verdict
# SPDX-License-Identifier: GPL-2.0
#
# verdicts/NAME.data.gz is a recording. NAME.txt has the command line and what it prints, and
# NAME.json the same with --json. None of this takes privileges, or depends on time.

# The cases are called by name.
# shellcheck disable=SC2317
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot_stall.sh
. "$(dirname "$0")/../lib/snapshot_stall.sh"

verdict()
{
	local expected=$sources/verdicts/$1 words

	need jq
	export TZ=UTC
	gzip -dc "$expected.data.gz" >"$1.data"
	read -r -a words <"$expected.txt"
	why "${words[@]:3}"
	tail -n +2 "$expected.txt" | diff - why.txt
	json_to_expect | diff "$expected.json" -
}

for recording in "$sources"/verdicts/*.data.gz; do
	name=$(basename "$recording" .data.gz)
	check "verdict $name" "the recording '$name' is explained as before"
done
finish
