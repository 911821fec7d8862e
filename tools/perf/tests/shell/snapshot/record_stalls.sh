#!/bin/bash
# Flight recorder: --snapshot-stalls, and perf snapshot why
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name, jq has variables of its own, and subject.c takes braces as words.
# shellcheck disable=SC2317,SC2016,SC1083
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot_stall.sh
. "$(dirname "$0")/../lib/snapshot_stall.sh"

# shellcheck source=../lib/snapshot_command.sh
. "$tests_dir/lib/snapshot_command.sh"

# A request that waits for a child, which sleeps.
slow=(touch=victim begin fork { rename=culprit "nap=$stall" } end)

# seconds FILTER FILE: a time in that JSON, as --time takes it.
seconds()
{
	printf %.6f "$(jq "($1) / 1e9" "$2")"
}

# by_filter kernel|bpf
by_filter()
{
	local -A named=([kernel]='by the kernel' [bpf]='by BPF')

	use_wait_filter "$1"
	watch_stalls "$begin..$end" "${numbered[@]}"
	has "$log" "ready: .*, stalls ${named[$1]}"
	"$subject" count=10 "${slow[@]}"
	explain
	verdict_is timer '.comm == "culprit" and .share > 0.5 and (.inferred | not)'
	says ".victim.tid == $(<victim) and .to - .from >= ${stall}000000"
	says '[.chain[].state] == ["waiting", "waiting"] and .missing == []'
	link_has 0 wait4
	link_has 1 step_nap
	has why.txt '^timer: culprit \([0-9]+\) slept for .*, and held up alpha'

	script trace:event,trace "$file"
	is "$(grep -c sys_enter_lseek "$out")" = 10 "events of the user's own"
	"$reader" sched timehist -f -i "$file" 2>/dev/null >"$out"
	has "$out" culprit
	"$reader" report -f --stdio -i "$file" >"$out"
	eval "$(grep '^  perf script' why.txt)" >"$out"
	has "$out" '^ *culprit .* (long-)?wait:'
}

without_filter()
{
	use_wait_filter user
	watch_stalls "$begin..$end"
	has "$log" 'without BPF, waits have no stacks'
	has "$log" 'ready: .*, stalls without BPF'
	"$subject" "${slow[@]}"
	explain
	verdict_is timer '.comm == "culprit" and .inferred'
	says '.missing[0].flag | test("BPF")'
}

on_disk()
{
	mount_slow_disk disk
	watch_stalls "$begin..$end"
	sync_slowly
	explain
	verdict_is disk ".device == \"$device\" and .comm == \"sync\""
}

# The stall is well in the past, and the switches' rings have gone round many times since.
survives()
{
	need_tracepoints
	use_wait_filter "$1"
	build_chains
	touch hold
	record -a --snapshot-stalls
	spawn "$chains" compute "$stall" 2
	victim=$pid
	taskset -c 0 perf bench sched pipe -T -l 100000 >/dev/null
	rm hold
	await test -e served

	# Its idle time from here on could outweigh the stall.
	kill "$victim"
	taskset -c 0 perf bench sched pipe -T -l 200000 >/dev/null
	snap
	stop

	# An emulated CPU cannot switch that often.
	[ -n "${SNAPSHOT_GUEST:-}" ] || has "$log" 'context switches were too many to record each'

	why --tid "$victim"
	verdict_is running '.comm == "culprit"'
	link_has 0 handle_request
	says '.chain[0].lock | test("^0x")'
}

# Whatever else the machine does, a thread that was stopped is among its worst.
by_signal()
{
	need_tracepoints
	need jq
	spawn "$subject" touch=up repeat=0 { nap=1 }
	victim=$pid
	spawn "$subjects/beta" repeat=0 { "nap=$((stall / 3))" }
	idler=$pid
	await test -e up
	record -a --snapshot-stalls
	kill -STOP "$victim"
	nap "$stall_s"
	snap
	kill -CONT "$victim"
	stop

	why
	says "[., .others[] | .victim.tid] | index($victim) and (index($idler) | not)"
	says '[., .others[] | .victim.comm | select(startswith("perf-"))] == []'
	why --tid "$victim"
	verdict_is stopped ".tid == $BASHPID"
	why --tid "$idler" --time "$(seconds .from why.json),$(seconds .to why.json)"
	verdict_is timer ".tid == $idler"
}

no_stall()
{
	need_tracepoints
	need jq
	record -a --snapshot-stalls
	snap
	stop
	ask info --json
	why --time "$(seconds '.time - 1e7' "$out"),$(seconds .time "$out")"
	verdict_is none '.text | test("no thread was held up")'
	says '.victim == null and .chain == []'
}

# Another thread has a stall just then.
not_late()
{
	need_tracepoints
	need jq
	record -a --snapshot-stalls --snapshot-on "$mark"
	spawn "$subjects/beta" touch=up repeat=0 { nap=1 }
	await test -e up
	kill -STOP "$pid"
	nap "$stall_s"
	"$subject" mark
	explain
	says ".victim.tid != $pid"
}

# paused kernel|bpf
paused()
{
	need_tracepoints
	use_wait_filter "$1"
	record -a --snapshot-stalls
	send disable
	"$subjects/beta" repeat=10 { nap=20 } rename=unseen repeat=10 { nap=20 }
	send enable
	"$subject" repeat=20 { nap=20 }
	snap
	script comm,event perf.data -G
	has "$out" 'alpha .*wait:'
	lacks "$out" unseen
}

awaits_the_end()
{
	watch_stalls "$begin..$end"
	spawn "$subject" begin pause
	await logged ', on trigger'
	ask info --json
	holds '.incident.ended == 0' '.end - .time >= 5e9'
	stop

	watch_stalls "$begin..$end" --snapshot-after 1ms
	"$subject" "${slow[@]}"
	explain
	verdict_is timer '.comm == "culprit"'
	says '.chain[0].text | test("to end")'
	link_has 0 wait4
}

# The culprit is no part of the target.
narrow_target()
{
	need_tracepoints
	need jq
	mkfifo pipe
	spawn "$subject" await=go begin fork { exec="$(command -v cat)" pipe } end pause
	record -p "$pid" --snapshot-stalls --snapshot-on "$begin..$end>${threshold}ms"
	"$subject" begin "nap=$stall" end
	is "$(status .snapshots)" = 0 "snapshots of another process"
	touch go
	sh -c 'exec >pipe; sleep "$0"' "$stall_s"
	explain
	verdict_is timer '.comm == "sleep"'
}

only_the_file()
{
	watch_stalls "$begin..$end"
	"$subject" "${slow[@]}"
	explain
	mv "$file" "$odd_name it's"
	rm -r "$HOME/.debug"
	mount --bind /dev/null /proc/kallsyms
	at_end 'umount /proc/kallsyms'
	why "$odd_name it's"
	verdict_is timer '.comm == "culprit" and (.inferred | not)'
	link_has 1 do_nanosleep
	eval "$(grep '^  perf script' why.txt)" >"$out"
	has "$out" culprit
}

# with_kallsyms COMMAND...: that makes the kernel's list of symbols from the real one.
with_kallsyms()
{
	need_root
	# sort chooses its buffer by the size of a file, which is 0 for this one.
	cp /proc/kallsyms real
	"$@" <real >kallsyms
	mount --bind kallsyms /proc/kallsyms
	at_end 'umount /proc/kallsyms'
}

# Those of a module come in no order.
unsorted_symbols()
{
	with_kallsyms sort -k 3
	watch_stalls "$begin..$end"
	"$subject" "${slow[@]}"
	explain
	verdict_is timer '.comm == "culprit" and (.inferred | not)'
	link_has 1 do_nanosleep
}

# The timer's interrupt comes upon a thread that has nothing to do with it.
hidden_addresses()
{
	with_kallsyms sed 's/^[0-9a-f]*/0000000000000000/'
	watch_stalls "$begin..$end"
	spawn "$subjects/beta" cpu="$last_cpu" spin=0
	loads=("$pid")
	"$subject" cpu="$last_cpu" begin "nap=$stall" end
	explain
	says '.verdict | .kind == "timer" or .kind == "unknown"'
}

# preempted_under_quota [loaded]: the quota has held the thread back just before this stall.
preempted_under_quota()
{
	need_cpus 2
	chrt -f 2 true || skip "no real-time priority"
	make_cgroup cpu
	set_quota 10 100
	spawn "${enter[@]}" "$subject" cpu="$last_cpu" spin=0
	[ $# = 0 ] || spawn nice "$subjects/beta" cpu="$last_cpu" spin=0
	watch_stalls runnable --filter 'comm == "alpha"'
	nap 0.7
	chrt -f 2 "$subjects/beta" cpu="$last_cpu" spin=$((threshold * 3))
	explain
	verdict_is preempted '.comm == "beta"'
}

# Only in version 2 does a sample say which cgroup an ended process was in.
quota_user_ended()
{
	local victim

	need_tracepoints
	make_cgroup cpu
	[ -e "$cgroup/cpu.max" ] || skip "the CPU controller is not in cgroup v2"
	spawn "${enter[@]}" "$subject" cpu=0 touch=up repeat=0 { nap=50 }
	victim=$pid
	await test -e up
	record "${service[@]}"
	set_quota 200 1000
	"${enter[@]}" "$subjects/beta" cpu=0 spin=800
	snap
	why --tid "$victim"
	verdict_is throttled '.text | test("of which beta .* used most")'
}

# What has the CPU is outside the recorder's pid namespace.
preempted_from_outside()
{
	need_cpus 2
	use_wait_filter bpf
	chrt -f 2 true || skip "no real-time priority"
	as=(unshare -pf --kill-child --mount-proc)
	watch_stalls "$begin..$end" -- "$subject" cpu="$last_cpu" begin touch=up await=go end
	await test -e up
	chrt -f 2 "$subjects/beta" cpu="$last_cpu" "spin=$stall" touch=go
	await is_gone "$recorder"
	why "$(sed -n 's/.*snapshot \([^:]*\):.*, on trigger.*/\1/p' "$log")"
	verdict_is preempted true
}

lacking_event()
{
	need_tracepoints
	[ -d "$tracefs/events/block" ] || skip "no block tracepoints"
	mkdir empty
	mount --bind empty "$tracefs/events/block"
	at_end "umount $tracefs/events/block"
	watch_stalls "$begin..$end"
	has "$log" 'block:block_rq_complete is not available here'
	"$subject" "${slow[@]}"
	explain
	verdict_is timer '.comm == "culprit"'
}

without_privileges()
{
	need jq
	unprivileged
	once --snapshot-stalls -- "$subject" touch=victim repeat=50 { nap=1 } "spin=$stall" \
		repeat=5 { nap=1 } "nap=$stall"
	has "$log" 'will know when a thread waited, but not where or for whom'
	why --tid "$(<victim)"
	says '.verdict.kind | . == "running" or . == "unknown"'
	why
	says '.verdict.kind != "none" or (.missing[0].flag | test("as root"))'

	ask info -f --json
	why --tid "$(<victim)" --time "$(seconds ".end - ${stall}e6 / 2" "$out"),"
	verdict_is unknown true
	says '.missing[0].flag | test("as root")'
}

# ordinary_file FILTER ARGUMENT...: of an unpatched perf's recording.
ordinary_file()
{
	"$reader" record -q -B "${@:2}" -- "$subject" repeat=50 { nap=1 } "${slow[@]}"
	why --tid "$(<victim)"
	says "$1"
}

ordinary_files()
{
	local events=(-e sched:sched_switch -e sched:sched_waking)

	need_tracepoints
	need jq
	ordinary_file '.verdict | .kind == "timer" and .comm == "culprit" and .inferred' \
		-a "${events[@]}"
	ordinary_file '.verdict | .kind == "timer" and .comm == "culprit" and (.inferred | not)' \
		-a -g "${events[@]}"
	ordinary_file '.verdict.kind == "unknown"' "${events[@]}"
	ordinary_file '.verdict.kind == "unknown" and (.missing[0].flag | test("-stalls"))' \
		-e page-faults
}

timeline()
{
	watch_stalls "$begin..$end"
	"$subject" "${slow[@]}"
	explain
	slices "$file"
	holds 'any(.name == "process_name" and .args.name == "why")' \
	      "any(.name == \"slept\" and .dur >= ${stall}000 / 2)" \
	      "any(.name == \"wakes\" and .ph == \"f\" and .tid == $(<victim))" \
	      'map(select(.name == "held up").ph) | sort == ["f", "s"]'
}

selected()
{
	local name victim idler

	need_tracepoints
	need jq
	make_cgroup freezer
	spawn "${enter[@]}" "$subject" touch=up repeat=0 { nap=1 }
	victim=$pid
	spawn "$subjects/beta" touch=also repeat=0 { nap=1 }
	idler=$pid
	await test -e up -a -e also
	depends_on_time 50
	record -a --snapshot-stalls
	kill -STOP "$victim"
	nap "$stall_s"
	snap
	stop

	for name in "--pid=$victim" "--pid=$idler,$victim" --comm=alpha "--comm=$subject" \
		    "--cgroup=$cgroup/" "--cgroup=${cgroup#"$cgroup_root"}" \
		    "--cgroup=${cgroup##*/}"; do
		why "$name"
		verdict_is stopped true
		says ".victim.tid == $victim and (.from_utc | test(\"^20.*Z$\"))"
	done
	why --comm beta --comm alpha
	verdict_is stopped true
	why --comm beta
	verdict_is none '.cause == "none"'
	denied "is about a program or thread called 'gamma'" why --comm gamma
	denied "'alpha' is no process id" why --pid alpha
	denied 'already names the thread' why --tid 1 --pid 1
}

without_evidence()
{
	need_tracepoints
	spawn "$subjects/beta" rename=unmentioned touch=up pause
	await test -e up
	as=(env "PERF_SNAPSHOT_WITHOUT=sockets,tasks")
	once -a --snapshot-stalls -- "$subject" nap=20
	perf evlist >"$out"
	has "$out" tcp_retransmit_skb
	lacks "$out" '^socket'
	denied "called 'unmentioned'" why --comm unmentioned
}

bad_input()
{
	once -e cpu-clock -- "$subject" spin=30
	denied 'Nothing in perf.data is about thread 4194303' why --tid 4194303
	denied 'holds only' why --time 1.5,2.5
	denied "'soon' is no time" why --time soon
	denied 'reads its input twice' why -
	denied 'Cannot open missing' why missing
	refused 'needs flight-recorder mode' --snapshot-stalls true
	as=(env 'PERF_SNAPSHOT_WITHOUT=tasks, magic')
	refused "there is no 'magic'" -S --snapshot-stalls true
	as=(env PERF_SNAPSHOT_WAITS=magic)
	refused "give 'user' or 'bpf'" -S --snapshot-stalls true
}

check "by_filter bpf" "a wait is followed to its cause, beside the user's own events"
check_also "by_filter kernel" "and by the sched_wait PMU"
check_also without_filter "with neither, the switches lead to the cause, and the rest is said"
check on_disk "a wait for a disk names the device"
check_also "survives bpf" "a long wait survives a storm of switches, which gives way"
check_also "survives kernel" "and with the sched_wait PMU"
check_also by_signal "without a trigger, a stall is found and an idle thread is not"
check selected "--pid, --comm and --cgroup say whose stall is wanted"
check_also no_stall "where there is no stall, there is no verdict"
check_also not_late "an event is not explained by the stall of a bystander"
check_also "paused bpf" "no wait is kept while the events are disabled"
check_also "paused kernel" "nor by the sched_wait PMU"
check_also awaits_the_end "a snapshot waits for the stall's end, for 5 s or as it is told"
check_also narrow_target "a target narrows the triggers, and not the search for the cause"
check_also only_the_file "the verdict needs only the file"
check_also unsorted_symbols "the kernel's symbols may come in any order"
check_also hidden_addresses "with its addresses hidden, no bystander is blamed"
check_also preempted_under_quota "a quota is not blamed for what another thread did"
check_also "preempted_under_quota loaded" "also on a CPU that is never idle"
check_also quota_user_ended "who has used up a quota is named, though it has ended"
check_also preempted_from_outside "nor a hypervisor for one outside the pid namespace"
check_also lacking_event "an event that the kernel lacks is left out, and said"
check_also without_privileges "without privileges, what will not be known is said"
check_also ordinary_files "an ordinary recording gives a verdict, or the flag for one"
check_also timeline "the timeline has the wake-ups and the chain"
check_also without_evidence "evidence can be left out"
check_also bad_input "bad input is refused"
finish
