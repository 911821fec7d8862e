#!/bin/bash
# Flight recorder: timing functions, whatever their exits and their linker
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and subject.c takes braces as words.
# shellcheck disable=SC2317,SC1083
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot.sh
. "$(dirname "$0")/../lib/snapshot.sh"

# Under emulation a probe is slow too.
threshold=${SNAPSHOT_SLOW_MS:-300}

in_c=(plain switches recursive tail_to_library tail_to_helper tail_to_pointer tail_to_sum
      jumps_out interrupted yields)
in_assembly=(cold_return cold_case tail_if tail_unless only_tail data_in_code loop_at_entry)
! grep -qw avx /proc/cpuinfo || in_assembly+=(vector_entry)

# build COMPILER OPTION...: exits.c, as "program".
build()
{
	local sources=("$tests_dir"/snapshot/exits.c) option

	need_uprobes
	need "$1"
	need_known_machine
	for option in "$@"; do
		[[ $option != -fuse-ld=* ]] || need "ld.${option#*=}"
	done
	functions=("${in_c[@]}")
	if [[ $1 != i686-* && $(uname -m) = x86_64 ]]; then
		sources+=("$tests_dir"/snapshot/exits.S)
		functions+=("${in_assembly[@]}")
	fi
	"$1" -O2 -pthread "${@:2}" -o program "${sources[@]}"
}

# times_all FILE [OPTION...]: each function fires once, when it is slow, and computes the same.
times_all()
{
	local name triggers=()

	for name in "${functions[@]}"; do
		triggers+=(--snapshot-on "$1:$name>${threshold}ms")
	done
	./program 0 >alone 2>/dev/null
	once -N -m 16K -e cpu-clock:u --no-snapshot-after --snapshot-keep 100 "${triggers[@]}" \
		"${@:2}" -- ./program "$threshold" >recorded
	diff alone recorded || fail "the program computed something else"

	sed '/^slow from here on/q' "$log" >while_quick
	lacks while_quick 'on trigger'
	lacks "$log" 'suppressed|not counted|may seem to hang'
	for name in "${functions[@]}"; do
		is "$(fired "$1:$name>${threshold}ms")" = 1 "snapshots of $name"
	done
}

linked()
{
	build "$@"
	times_all ./program
}

# The kernel puts one recorder's breakpoints into any mapping of the file, another's too.
second_recorder()
{
	local first

	build cc
	spawn perf record -S -a -N -e cpu-clock -o first --snapshot-on './program:plain>1h' \
		2>first.log
	first=$pid
	await grep -q 'ready:' first.log
	times_all ./program
	kill "$first"
	await is_gone "$first"
}

whole_machine()
{
	build cc
	times_all ./program -a
}

stripped()
{
	build cc -rdynamic -s "$@"
	times_all ./program
}

split_off_symbols()
{
	objcopy --only-keep-debug ./program program.debug
	strip program
	objcopy --add-gnu-debuglink=program.debug program
}

debug_file()
{
	build cc -g "$@"
	split_off_symbols
	times_all ./program
}

in_library()
{
	build cc -shared -fPIC -Wl,-Bsymbolic-functions
	mv program libexits.so
	cc -o program -x c /dev/null -x none "$PWD/libexits.so"
	times_all ./libexits.so
}

# Its symbols would put each probe in the wrong place.
stale_debug_file()
{
	build cc -g -O0 "$@"
	objcopy --only-keep-debug program stale
	build cc -g "$@"
	split_off_symbols
	mv stale program.debug
	refused "has no function 'plain'" -S --snapshot-on ./program:plain touch ran
}

unproved()
{
	build cc
	while read -r trigger why; do
		refused "$why" -S -e cpu-clock --snapshot-on "./program:$trigger" touch ran
	done <<-EOF
		data_and_switch>1s	cannot time .* may have data among its code
		unknown_jump>1s		cannot time .* may or may not leave
		runs_on>1s		cannot time .* runs on into other code
		only_vectors>1s		no probe is safe on the instruction
		cold_return.cold>1s	cannot time .* it is not called
		mid_instruction>1s	cannot time .* is inside an instruction
		mid_instruction		cannot probe .* is inside an instruction
		only_trap		cannot probe .* no probe is safe
		in_data			has 'in_data' outside its code
	EOF
	[ ! -e ran ] || fail "the workload ran"
	lacks "$tracefs/uprobe_events" "^.:snapshot_.*/(plain|unknown_jump|runs_on)_"
}

no_code()
{
	build cc -g
	objcopy --only-keep-debug program symbols
	head -c 5000 program >short
	cc -c -o object "$tests_dir/snapshot/exits.S"
	echo 'exit 0' >text
	: >empty
	mkfifo fifo
	while read -r file why; do
		refused "cannot probe './$file': $why" -S --snapshot-on "./$file:plain" touch ran
		refused "cannot probe './$file': $why" -S --snapshot-on "./$file:plain>1s" touch ran
	done <<-EOF
		symbols	it has no code
		short	it has no code
		object	it is not linked
		text	it is not an ELF file
		empty	it is not an ELF file
		fifo	it is not a regular file
	EOF
	[ ! -e ran ] || fail "the workload ran"
}

# Its callers are in the program, out of sight.
untimed_tail()
{
	need_uprobes
	need cc
	echo 'int usleep(); int tail(void) { return usleep(1); }' | cc -O2 -shared -o lib.so -x c -
	echo 'int tail(); int main(void) { return tail() + tail(); }' | cc -x c - -x none ./lib.so
	once -N -e cpu-clock --snapshot-on './lib.so:tail>1s' -- ./a.out
	is "$(grep -c 'ended in a tail call' "$log")" = 1 "warnings"
}

# On one CPU the kernel swaps the events of relatives at each switch.
relatives_exit()
{
	need_uprobes
	once -N -e cpu-clock --snapshot-on "$subject:probed_call" --snapshot-interval 1m -- \
		"$subjects/beta" cpu=0 \
		background=20 { exec="$subject" fork=3 { switch=5 } switch=20 call=0 } reap
	has "$log" ' 19 triggers were suppressed'
}

# As before Linux 6.12, where an event that samples its count cannot be inherited.
relatives_exit_on_old_kernel()
{
	need cc
	cc -shared -fPIC -o old.so -x c - -ldl <<-'EOF'
		#define _GNU_SOURCE
		#include <dlfcn.h>
		#include <errno.h>
		#include <sys/syscall.h>
		#include <linux/perf_event.h>
		long syscall(long nr, struct perf_event_attr *attr, long b, long c, long d, long e,
			     long f)
		{
			if (nr == SYS_perf_event_open && attr->inherit &&
			    (attr->sample_type & PERF_SAMPLE_READ))
				return errno = EINVAL, -1;
			return ((long (*)(long, ...))dlsym(RTLD_NEXT, "syscall"))(nr, attr, b, c,
										   d, e, f);
		}
	EOF
	as=(env "LD_PRELOAD=$PWD/old.so" "ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0")
	relatives_exit
}

# The old offsets are in the middle of the new program's instructions.
overwritten()
{
	build cc -O0
	mv program next
	./next 0 >alone 2>/dev/null
	build cc
	record -a -N -e cpu-clock --snapshot-on "./program:plain>1s" --snapshot-on ./program:spend \
		--snapshot-on "$begin..$end>${threshold}ms"
	cp next program
	./program 0 >recorded 2>/dev/null
	diff alone recorded || fail "the new program computed something else"
	await logged 'now watches the new' 2

	# The other trigger still sees a thread exit, and one that hangs.
	spawn "$subject" fork { begin } nap=$((threshold / 2)) touch=tid begin pause
	await logged ", on trigger $begin"
	has "$log" "on trigger $begin.*tid $(cat tid)"
	stop
}

has_callers()
{
	need_uprobes
	once -N -e page-faults/period=1/u --call-graph "$1" \
		--snapshot-on "$subject:fault_here>1m" -- "$subject" fault=5
	script ip,sym perf.data --no-inline
	is "$(grep -A3 fault_alpha "$out" | grep -cE ' (fault_with|step_fault)$')" -ge 5 "callers"
}

check "linked cc" "each kind of exit ends a call, and each slow call fires once"
check_also second_recorder "also while another recorder probes the same code"
check_also whole_machine "also with -a"
check_also "linked cc -O0 -no-pie -fno-pic" "without optimisation, at a fixed address"
check_also "linked cc -static -D_FORTIFY_SOURCE=2 -fcf-protection" "static and hardened"
check_also "linked cc -no-pie -fno-pic -Wl,-Ttext-segment=0x7000000,-z,noseparate-code" \
	"in one segment, elsewhere"
check_also "linked cc -fno-asynchronous-unwind-tables -fuse-ld=gold" \
	"with gold, and no unwind tables"
[ "$(uname -m)" != aarch64 ] ||
	check_also "linked cc -mbranch-protection=standard -march=armv8.3-a" "with signed returns"
check_also "linked cc -fuse-ld=mold" "with mold"
check_also "linked clang -Os -fno-inline -fuse-ld=lld" "with clang and lld"
check_also "linked i686-linux-gnu-gcc -static" "for 32 bits"
check_also in_library "in a library"
check_also stripped "stripped to what it exports"
check_also "debug_file -static" "static, with its symbols in a debug file"
check_also "debug_file -fuse-ld=lld" "the same with lld, whose code is not at its offset"
check stale_debug_file "the debug file of another build is not believed"
check_also "stale_debug_file -Wl,--build-id=none" "even without a build id"
check unproved "what cannot be proved safe is refused, with the reason"
check no_code "so is a file without code"
check untimed_tail "a tail call that cannot be followed is owned up to, once"
check relatives_exit "a probe stays in a process whose children and threads exit"
check_also relatives_exit_on_old_kernel "also on a kernel that cannot be kept from swapping events"
check_also overwritten "a file that is overwritten in place loses its probes first"
check "has_callers fp" "a timed call's samples keep their callers"
check_also "has_callers dwarf" "also with DWARF"
finish
