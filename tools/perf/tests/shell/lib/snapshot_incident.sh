# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
# What the tests of the triggers' incidents share.

# shellcheck source=../lib/snapshot.sh
. "$(dirname "${BASH_SOURCE[0]}")/snapshot.sh"
# shellcheck source=../lib/snapshot_sick.sh
. "$(dirname "${BASH_SOURCE[0]}")/snapshot_sick.sh"

# Under emulation all is slow.
threshold=${SNAPSHOT_SLOW_MS:-300}
stall=$((threshold * 3 / 2))
sources=$tests_dir/snapshot

# build_points [OPTION...]
build_points()
{
	need_uprobes
	need jq
	need_known_machine
	echo '#include <sys/sdt.h>' | cc -E - >/dev/null || skip "it takes sys/sdt.h"
	cc -O2 -pthread -o points "$@" "$sources/points.c"
}

# watch TRIGGER ARGUMENT...: start a recorder with that $trigger, which hides no hit.
watch()
{
	depends_on_time $((threshold / 2))
	trigger=$1
	record -e cpu-clock -F 99 --snapshot-interval 1ms --snapshot-on "$@"
}

# watch_once TRIGGER ARGUMENT...: the same, for a workload, to its end.
watch_once()
{
	depends_on_time $((threshold / 2))
	trigger=$1
	launch -e cpu-clock -F 99 --snapshot-interval 1ms --snapshot-on "$@"
	await is_gone "$recorder"
	wait "$recorder" || true
	has "$log" ready:
}

# status FILTER: of the first trigger, as perf snapshot list has it.
status()
{
	perf snapshot list --json | jq -r ".[0].triggers[0] | $1"
}

status_is()
{
	[ "$(status "$1")" = true ]
}

# quiet: the trigger is alive, and has not fired.
quiet()
{
	await status_is '.hits > 0'
	is "$(status .snapshots)" = 0 "snapshots without an incident"
}

# incident PATTERN: the trigger has fired once, and both the recorder and info say that.
incident()
{
	is "$(fired "$trigger")" = 1 "snapshots of $trigger"
	file=$(sed -n 's/^\[ perf record: snapshot \([^:]*\):.*, on trigger .*/\1/p' "$log")
	has "$log" "; $1"
	perf snapshot info -f "$file" >"$out"
	has "$out" "^What: +$1"
}

# await_incident PATTERN: the same, of a recorder that is then stopped.
await_incident()
{
	await logged ', on trigger'
	stop
	incident "$1"
}

# stack_has FUNCTION...: the victim's stack has those, from the innermost on.
stack_has()
{
	local frames

	frames=$(perf snapshot info -f --json "$file" |
		 jq -r '[.incident.stack[].function] | join(" ")')
	[[ " $frames " =~ $(printf ' %s[^ ]*( .*)?' "$@") ]] || fail "no $* in the stack: $frames"
}
