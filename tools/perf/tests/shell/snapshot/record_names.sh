#!/bin/bash
# Flight recorder: an address gets the right name or none
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and subject.c takes braces as words.
# shellcheck disable=SC2317,SC1083
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot_stack.sh
. "$(dirname "$0")/../lib/snapshot_stack.sh"

# build NAME BUILD_ID: into the file "server".
build()
{
	need cc
	cc -O1 -DNAME="$1" -Wl,--build-id="$2" -o next "$sources/subject.c" -pthread -ldl
	mv next server
}

# carried BUILD_ID: a copy of the file is all that is left.
carried()
{
	need_unwinder
	build old "$1"
	watch_stalls "$begin..$end"
	./server begin fork { rename=culprit "spin=$stall" } end
	explain
	mv "$file" copy
	rm -r "$HOME/.debug" perf.data*
	build new "$1"

	why copy
	link_has 0 'do_wait'
	link_has 0 'wait4$'
	link_has 1 spin_old
	ask timeline copy -o -
	has "$out" spin_old
	lacks "$out" spin_new
	ask info --json copy
	holds '.incident.stack | any(.function == "run_group" or .function == "run")'
}

carried_jit()
{
	need_unwinder
	once -e page-faults:u -c 1 --call-graph auto -- "$subject" touch=up jit=compiled
	rm -r "/tmp/perf-$(<up).map" "$HOME/.debug"
	ask timeline -o -
	has "$out" compiled
	lacks "$out" replaced
}

# replaced_without_id OPTION...: by a program that has another function at the same address.
replaced_without_id()
{
	build old none
	record "${faults[@]}" "$@" -- ./server fault touch=up pause
	await test -e up
	stop
	build new none
	reader=perf resolved perf.data -G
	if [ "${1:-}" = -N ]; then
		tally_is "1 server [unknown]"
		return
	fi
	tally_is "1 server fault_old"
	resolved perf.data -G
	tally_is "1 server fault_old"
}

# A library is written over in place, while it is mapped.
overwritten()
{
	need_unwinder
	cp "$subjects/libgamma.so" library.so
	record -e page-faults:u -c 1 --call-graph auto -- \
		"$subject" load=./library.so dlopen=./library.so touch=up pause
	await test -e up
	await holds_some '*/library.so'
	cp "$subjects/libdelta.so" library.so
	stop
	ask timeline -o -
	has "$out" step_dlopen\|library.so
	lacks "$out" fault_delta
}

# cut_entry SIZE: what a power cut has left of it.
cut_entry()
{
	build old sha1
	once "${faults[@]}" -- ./server fault
	truncate -s "$1" "$HOME/.debug$PWD"/server/*/elf
	once "${faults[@]}" -- ./server fault
	rm server
	resolved perf.data
	tally_is "1 server fault_old"
}

copy_outlives_original()
{
	need_root
	build old sha1
	record -C 0 "${faults[@]}" -m 64K --snapshot-keep 2
	snap
	./server cpu=0 fault
	snap
	cp perf.data copy
	await test -e "$HOME/.debug$PWD/server"
	rm server
	"$subject" cpu=0 fault=3000
	snap
	snap
	stop
	resolved copy
	has got '^server fault_old$'
}

# The file is of a kernel with another build id, and its symbols are nowhere.
other_kernel()
{
	local id

	need_tracepoints
	need perl
	once -N -g -e sched:sched_switch -- "$subject" nap=1
	reader=perf script ip,sym
	has "$out" 'ffff[0-9a-f]{12} [a-z_]'
	id=$(perf buildid-list -k)
	ID=$id perl -0777 -pi -e '$id = pack "H*", $ENV{ID}; s/\Q$id\E/~$id/ge' perf.data
	perf script -F ip,sym >"$out" 2>/dev/null
	has "$out" 'ffff[0-9a-f]{12} '
	lacks "$out" 'ffff[0-9a-f]{12} [a-z_]'
}

# The sampled code is thrown away, and other code takes its place before the snapshot.
address_reused()
{
	build_frames -O2
	touch hold
	record -e page-faults:u -c 1 --call-graph auto -- ./frames jit
	await test -e up
	map=/tmp/perf-$(<up).map
	at_end "rm -f $map"
	echo '7780000 10 sampled' >"$map"
	snap
	await grep -rq sampled "$HOME/.debug/jit"
	echo '7780000 10 later' >>"$map"
	snap
	stop
	ask timeline -o -
	has "$out" through_generated
	lacks "$out" later
}

is_another()
{
	[ "$(helper "$1")" ] && [ "$(helper "$1")" != "$2" ]
}

# The OOM killer may choose them. The program and the JIT were there before.
helpers_killed()
{
	local name old

	need_unwinder
	build old sha1
	watch_stalls "$begin..$end"
	spawn ./server touch=up jit=compiled await=go repeat=20 { jitted } begin "spin=$stall" end \
		pause
	at_end "rm -f /tmp/perf-$pid.map"
	await test -e up
	snap
	for name in perf-files perf-stack; do
		old=$(helper "$name")
		kill -9 "$old"
		await is_another "$name" "$old"
	done
	await holds_some '*/server'
	rm server
	touch go
	explain
	link_has 0 spin_old
	ask info --json "$file"
	holds '.incident.stack | any(.function == "spin_old")'
	ask timeline "$file" -o -
	has "$out" compiled
}

# A precise sample's registers are older than its stack.
not_precise()
{
	need_unwinder
	once -N -e cpu-clock:pp --call-graph auto -- "$subject" spin=20
	"$reader" evlist -v >"$out"
	has "$out" cpu-clock
	lacks "$out" precise_ip
}

# Two clocks stand in for the cycles of two kinds of core, and only the second has samples.
hybrid()
{
	need_tracepoints
	need_unwinder
	need perl
	once -g -e dummy/freq=99/ -e cpu-clock/freq=99/ -e sched:sched_switch \
		-e sched:sched_waking --snapshot-on "$begin..$end>${threshold}ms" -- \
		"$subject" begin "spin=$stall" end
	list_files
	file=${files[0]}

	# The header says where the attributes are. The upper half of config has the PMU.
	# shellcheck disable=SC2016
	perl -0777 -pi -e '($size, $at) = unpack "x16 QQ";
		for $i (0, 1) {
			substr($_, $at + $i * $size, 4) = pack "L", 0;
			substr($_, $at + $i * $size + 8, 8) = pack "Q", 4 + $i << 32;
		}' "$file"
	why "$file"
	link_has 0 spin_alpha
	says '.shares.running > 0'
}

check "carried sha1" "why, info and timeline need only the file"
check_also "carried none" "also for a program without a build id"
check_also carried_jit "and for a JIT"
check replaced_without_id "a program without a build id keeps its names through a deploy"
check_also "replaced_without_id --call-graph auto" "also with whole stacks"
check "replaced_without_id -N" "or has none, if nothing was saved"
check overwritten "a library that is overwritten does not get the new one's names"
check "cut_entry 0" "an empty entry in the cache is saved again"
check "cut_entry 4096" "so is one that has lost its end"
check_also copy_outlives_original "a cp of a snapshot keeps its names when the original is pruned"
check other_kernel "another kernel's frames do not get this one's names"
check address_reused "a JIT's later code does not give its name to an earlier sample"
check_also helpers_killed "helpers that are killed are started again"
check not_precise "an event whose stacks are unwound is not precise"
check_also hybrid "why counts the cycles of each kind of core"
finish
