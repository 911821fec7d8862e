#!/bin/bash
# Flight recorder: --call-graph auto walks each frame in the way that suits it
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name.
# shellcheck disable=SC2317
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot_stack.sh
. "$(dirname "$0")/../lib/snapshot_stack.sh"

auto=(-e page-faults:u -c 1 --call-graph auto)
start=';main@frames;[^;]*;__libc_start_main[^;]*;_start@frames$'
cut='@\[cut short\]$'

# mixed [OPTION...]: for the recorder
mixed()
{
	local options=()

	# On arm64, generated code does not tell its caller's stack pointer.
	[ "$(uname -m)" != aarch64 ] || options=(-fno-omit-frame-pointer)
	build_frames "${options[@]}"
	once "${auto[@]}" "$@" -- ./frames fork library jit signal memfd buffer=1000
	stack_is "$(printf ';%s@.*' through_buffer through_generated handler through_signal \
		through_generated order through_library)$start"
}

no_return()
{
	build_frames
	once "${auto[@]}" -- ./frames noreturn
	stack_is ";last_call@frames;through_last_call@frames;.*$start"
}

system_calls()
{
	need_tracepoints
	once -g -e raw_syscalls:sys_enter -e sched:sched_process_exit -- "$subject" exit=0
	"$reader" evlist -v >"$out"
	has "$out" '^raw_syscalls:.*exclude_callchain_kernel'
	lacks "$out" '^sched:.*exclude_callchain_kernel'
}

# linked_as OPTION...
linked_as()
{
	build_frames "$@"
	once "${auto[@]}" -- ./frames library signal
	stack_is ';handler@.*;through_signal@.*;through_library@.*;main@.*;_start@frames$'
}

in_a_thread()
{
	build_frames
	once "${auto[@]}" -- ./frames thread library
	stack_is ';in_thread@frames;[^;]*@libc.so.6;[^;]*@libc.so.6$'
	program_holds frames '.whole >= .unwound - 3'
}

no_stack_memory()
{
	build_frames
	once "${auto[@]}" -- ./frames buffer=1000
	lacks perf.data IVTIIVTI
	"$reader" evlist -v >"$out"
	lacks "$out" 'STACK_USER|REGS_USER'
	"$reader" report --header-only >"$out"
	lacks "$out" 'STACK_USER|REGS_USER'
	ask info --json
	holds '.events[0] | .sample_bytes < 400 * .samples'

	once -e page-faults:u -c 1 --call-graph dwarf -- ./frames buffer=1000
	grep -q IVTIIVTI perf.data || fail "--call-graph dwarf has lost its stack"
}

own_registers()
{
	build_frames
	once "${auto[@]}" --user-regs=di,sp -d -W -- ./frames library
	stack_is "$start"
	script addr,sym,ip,uregs perf.data -G
	awk '$4 == "fault" { same = $6 == "DI:0x" $1 && NF == 7 } END { exit !same }' "$out" ||
		fail "not its argument and one more: $(grep fault "$out")"
}

too_deep()
{
	build_frames
	once "${auto[@]}" -- ./frames large
	stack_is ";through_fixed_buffer@frames;[^;]*$cut"
	program_holds frames '.lacks[] | select(.name == "bytes").text | test("auto,48K")'

	once -e page-faults:u -c 1 --call-graph auto,48K -- ./frames large
	stack_is "$start"
}

past_the_copy()
{
	build_frames -fno-omit-frame-pointer
	once -e page-faults:u -c 1 --call-graph auto,512 -- \
		./frames depth=3 buffer=100000 jit depth=5
	stack_is '(;recurse@frames){6};.*;through_generated@.*(;recurse@frames){4};next@.*;main@'
}

too_many()
{
	build_frames
	once "${auto[@]}" -- ./frames depth=1000
	stack_is ";recurse@frames;[^;]*$cut"
	is "$(tr -cd ';' <got | wc -c)" = "$(</proc/sys/kernel/perf_event_max_stack)" "entries"
	program_holds frames '.lacks | any(.name == "frames")'
}

no_frame_pointer()
{
	build_frames
	once "${auto[@]}" -- ./frames unlinked
	stack_is "@perf-[0-9]+\\.map;[^;]*$cut"
	program_holds frames '.lacks | any(.name == "jit")'
}

no_tables()
{
	build_frames -fno-asynchronous-unwind-tables
	once "${auto[@]}" -- ./frames depth=3
	stack_is "$cut"
	program_holds frames '.lacks[] | select(.name == "tables").text | test("as in frames")'
}

# The tables are overwritten here and there, in many ways.
damaged_tables()
{
	local offset size seed

	build_frames
	need readelf perl
	read -r offset size < <(readelf -SW frames |
				sed -n 's/.* \.eh_frame  *[A-Z_0-9]* *[^ ]* //p')
	size=${size%% *}
	for seed in {1..40}; do
		perl -0777 -pe "BEGIN { srand $seed } for my \$i (1 .. 12) {
			substr(\$_, 0x$offset + rand 0x$size, 1) = chr rand 256 }" \
			frames >"frames$seed"
		chmod +x "frames$seed"
	done
	# shellcheck disable=SC2016
	once "${auto[@]}" -m 128M -- sh -c 'for n in $(seq 40); do ./frames$n signal library; done'
	stacks page-faults
	is "$(grep -c '^frames[0-9]* [0-9]*;fault@' stacks)" = 40 "faults"
}

# Another program has its addresses, and then its name.
replaced()
{
	build_frames -no-pie -O0
	mv frames other
	build_frames -no-pie
	touch hold
	record "${auto[@]}" -Se -- sh -c './frames library; mv other frames; ./frames signal'
	await test -e up
	snap
	rm hold
	ends_with 0
	its_faults
	is "$(grep -cE "$start" got)" = 2 "whole stacks in $(<got)"
}

own_rings()
{
	need_tracepoints
	build_frames
	once -e page-faults:u -c 1 -e "${numbered[1]}/call-graph=no/" "${numbered[@]:2}" \
		--call-graph auto -m 64K -- sh -c "'$subject' count=100; ./frames library"
	stack_is "$start"
	numbers perf.data -G
	is "$count" = 100 "events without stacks"
}

crashed()
{
	need_tracepoints
	build_frames
	watch_once crash -- ./frames buffer=1000 library crash
	incident 'frames .* crashed'
	stack_has fault through_library through_buffer main _start
	lacks "$file" IVTIIVTI
}

hung_tables()
{
	build_frames
	mount_fuse slow
	cp frames slow.real
	touch hold
	record "${auto[@]}" -- slow/frames library
	await test -e up
	kill -STOP "$fuse"
	snap
	mv perf.data first
	kill -CONT "$fuse"
	stack_is "^[^;]*;[^;]*@frames;[^;]*$cut" first
	snap
	stack_is "$start"
}

# Readers keep the mappings that a process had before its exec.
dwarf_after_exec()
{
	build_frames
	for _ in {1..6}; do
		once -e page-faults:u -c 1 -m 8M --call-graph dwarf -- sh -c 'exec ./frames library'
		stack_is ';through_library@.*;main@'
	done
	script tid perf.data --show-task-events -G
	is "$(grep -B 1 'COMM exec' "$out" | grep -c FORK)" = 2 "times that they are told to forget"
}

bad_input()
{
	need_unwinder
	refused 'auto needs flight-recorder mode' --call-graph auto true
	refused 'give from 256 bytes to 64K' -S --call-graph auto,1M true
	refused 'call-graph auto' -S --call-graph auto,much true
	refused 'Unknown --call-graph' -S --call-graph automatic true
}

check mixed "a stack goes through a library, generated code, a signal and a fork"
check_also "mixed -B" "without build ids"
check_also "mixed -N" "without the cache"
check_also "mixed -z --snapshot-spill 32M" "from a spill, into a compressed file"
check_also "linked_as -static" "in a static program"
[ "$(uname -m)" != aarch64 ] ||
	check_also "linked_as -mbranch-protection=standard" "with signed return addresses"
check "linked_as -fuse-ld=lld" "in one of lld's"
check no_return "a function that ends in a call has its own name"
check system_calls "the way into a system call is left out of its stack"
check_also in_a_thread "a thread's stack reaches its start"
check_also no_stack_memory "the file has no stack memory, unless DWARF is asked for"
check_also own_registers "registers that are asked for stay, and the fields after them"
check_also too_deep "a stack that is deeper than its copy says so, and info gives the size"
check past_the_copy "frame pointers go on past the copy"
check too_many "a stack of too many frames says so"
check_also no_frame_pointer "so does generated code without a frame pointer"
check_also no_tables "and a program with neither that nor tables"
check_also damaged_tables "damaged tables cost only their own stacks"
check_also replaced "each stack is walked by the file that was mapped then"
check_also own_rings "copies of stacks do not push other events out"
check_also crashed "a crash has its whole stack, and no stack memory"
check_also hung_tables "a file system that hangs cuts its stacks short, for one snapshot"
check_also dwarf_after_exec "DWARF stacks get through libc after an exec"
check bad_input "bad input is refused"
finish
