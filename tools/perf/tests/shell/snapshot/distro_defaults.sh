#!/bin/bash
# Flight recorder: the service's options and the first example, on a distribution's kernel
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, and subject.c takes braces as words.
# shellcheck disable=SC2317,SC1083
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot_stack.sh
. "$(dirname "$0")/../lib/snapshot_stack.sh"

# A task is sampled for long after it has given up its mm, if it had many pages.
exits_keep_history()
{
	local never=/sys/kernel/mm/transparent_hugepage/enabled

	need_guest
	need_unwinder
	echo never >"$never"
	record "${service[@]}"
	has "$log" 'ready: .*stalls by BPF'
	"$subject" cpu=0 rename=earlier spin=300 "nap=$stall"
	"$subject" cpu=0 fork=4 { eat=100 }
	snap
	stop
	ask info --json
	# An emulated CPU can be too slow for the spill.
	holds 'all(.losses[]; .expected or .name == "gap")'
	script comm,event,ip,sym
	has "$out" 'exit_mmap'
	has "$out" '^ *earlier .*cpu-clock'
	has "$out" '^ *earlier .*wait:'
}

first_example()
{
	need_uprobes
	build_chains
	cp "$chains" server
	watch_stalls ./server:handle_request
	./server compute "$stall" 2
	explain
	verdict_is running '.comm == "culprit"'
	link_has 0 handle_request
	says '.chain[0].lock | test("^0x")'
}

# The kernel lets a real-time task starve the others for under a second.
kept_from_cpu()
{
	need_tracepoints
	need_cpus 2
	watch 'runnable>300ms' --filter 'comm == "alpha"' -- \
		"$subject" cpu=1 touch=up repeat=0 { nap=10 }
	await test -e up
	chrt -f 1 "$subjects/beta" cpu=1 spin=600
	await logged ', on trigger'
	stop
	has "$log" 'alpha .* had been waiting for a CPU'
}

# As in a container that has the machine's devices and capabilities, but not its pids.
own_pid_namespace()
{
	need_unwinder
	as=(unshare -pf --kill-child --mount-proc)
	once "${service[@]}" --snapshot-on "$begin..$end>${threshold}ms" -- \
		"$subject" begin fork { rename=culprit "nap=$stall" } end
	has "$log" "host's pid namespace.*--pid=host"
	list_files
	why "${files[0]}"
	verdict_is timer '.comm == "culprit"'
}

# There is no way back from this, so it comes last.
locked_down()
{
	need_guest
	need_unwinder
	echo confidentiality >/sys/kernel/security/lockdown
	once "${service[@]}" -- "$subject" spin=300 nap=20 spin=100
	has "$log" 'confidentiality lockdown; boot with lockdown=integrity'
	lacks "$log" 'run as root|mount it'
	script comm,event,ip,sym perf.data --show-switch-events
	has "$out" spin_alpha
	has "$out" 'alpha .*SWITCH'
}

check exits_keep_history "processes that exit take none of the history with them"
check first_example "the first example names the culprit"
check kept_from_cpu "runnable fires for a thread that gets no CPU"
check own_pid_namespace "in a pid namespace the remedy is named, and its own stalls are explained"
check locked_down "so it is under lockdown, and samples and switches are recorded"
finish
