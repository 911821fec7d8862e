#!/bin/bash
# Flight recorder: BPF programs
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and subject.c takes braces as words.
# shellcheck disable=SC2317,SC1083
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot.sh
. "$(dirname "$0")/../lib/snapshot.sh"

need_bpf()
{
	need_root
	need_feature bpf
	"$subject" bpf=probe 2>/dev/null || skip "no BPF program can be loaded"
	grep -qs '^[12]' /proc/sys/net/core/bpf_jit_enable || skip "no BPF JIT"
}

# The names in the records are in $out, and those in the header in "info".
read_programs()
{
	script comm perf.data --show-bpf-events
	"$reader" report --header-only -I >info 2>/dev/null
}

described()
{
	has "$out" "KSYMBOL.*_$1\$"
	has info "bpf_prog_info .*_$1 addr"
}

loaded_before()
{
	need_bpf
	spawn "$subject" bpf=early touch=loaded pause
	await test -e loaded
	once -N -g -e cpu-clock "$@" -- "$subject" spin=20
	read_programs
	described early
}

loaded_later()
{
	need_bpf
	record -N -a -e cpu-clock
	snap
	spawn "$subject" bpf=late touch=loaded await=go unbpf touch=unloaded pause
	await test -e loaded
	snap
	read_programs
	described late

	touch go
	await test -e unloaded
	snap
	read_programs
	has info 'bpf_prog_info .*_late addr'
}

bounded()
{
	local holder

	need_bpf
	record -N -a -e cpu-clock
	for round in one two; do
		spawn "$subject" repeat=150 { "bpf=$round" } "touch=$round" pause
		holder=$pid
		await test -e "$round"
		snap
		kill "$holder"
		await is_gone "$holder"
	done
	await has_few_programs
}

has_few_programs()
{
	snap
	read_programs
	[ "$(grep -c '_one addr' info) $(grep -c '_two addr' info)" = "0 128" ]
}

# The task records overflow, so all is read again.
after_rescan()
{
	need_bpf
	record -N -v -e cpu-clock -- "$subject" bpf=kept touch=loaded await=go cpu=0 \
		repeat=40000 { rename=busy } touch=done pause
	await test -e loaded
	snap
	kill -STOP "$recorder"
	touch go
	await test -e "done"
	kill -CONT "$recorder"
	await logged 'reading /proc again'
	snap
	read_programs
	described kept
}

check loaded_before "a program that is loaded at the start is named, and its info is kept"
check_also "loaded_before -a" "also with -a"
check loaded_later "so is one that is loaded later, also once it is unloaded"
check bounded "of unloaded programs only the last are kept"
check after_rescan "programs are still there after task records were lost"
finish
