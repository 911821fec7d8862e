# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Trace a program whose branches are known, with Intel PT or BTS, and check what
# a perf.data file decodes to. The unit is the machine's own if it has one, else
# the kernel's test unit: see Documentation/dev-tools/perf-aux-test-unit.rst.
#
#   SNAPSHOT_SELFTESTS  where the perf_events selftests were built
#   PERF_BASE           the perf that reads the files (perf)
#
# A function that fails says why on standard output, in lines that start "# ".

aux_bin=${SNAPSHOT_SELFTESTS:-}
aux_reader=${PERF_BASE:-perf}
aux_dir=
aux_claim_fd=

aux_fail()
{
	echo "# $*"
	return 1
}

# aux_init DIR: step the workload, unless its build did, and keep files in DIR.
# Returns 2, with the reason in $aux_skip, if the tests cannot run here.
aux_init()
{
	aux_dir=$1
	if ! grep -q GenuineIntel /proc/cpuinfo; then
		aux_skip="perf records Intel PT and BTS only on an Intel CPU"
		return 2
	fi
	if [ ! -x "$aux_bin/aux_stepper" ]; then
		aux_skip="no aux_stepper in \$SNAPSHOT_SELFTESTS; it needs libipt"
		return 2
	fi
	# Waiting on this costs no fork, which matters under emulation.
	mkfifo "$aux_dir/nap" || return
	if [ "$aux_bin/aux_workload.steps" -nt "$aux_bin/aux_workload" ]; then
		cp "$aux_bin/aux_workload.steps" "$aux_dir/steps"
	else
		"$aux_bin/aux_stepper" traced "$aux_bin/aux_workload" -n 12 >"$aux_dir/steps"
	fi || aux_fail "cannot get the workload's steps"
}

# aux_claim pt|bts: make sure that the PMU intel_pt or intel_bts exists. Sets
# $aux_event, for -e, and $aux_real, to 1 for hardware and else to 0.
# Returns 2, with the reason in $aux_skip, if there is no such unit.
aux_claim()
{
	local unit=/sys/kernel/debug/aux_test_$1

	aux_release
	aux_event=intel_$1//u
	aux_feed=()
	aux_real=0
	if { exec {aux_claim_fd}<"$unit/claim"; } 2>/dev/null; then
		aux_feed=("-${1:0:1}" "$unit/feed")
	elif [ -d "/sys/bus/event_source/devices/intel_$1" ]; then
		aux_real=1
		# Small areas need the shortest period between sync points.
		[ "$1" != pt ] || aux_event=intel_pt/psb_period=0/u
	else
		aux_skip="no intel_$1, and no access to the test trace unit"
		return 2
	fi
}

# The name goes once the processes started since aux_claim have ended too.
aux_release()
{
	[ -z "$aux_claim_fd" ] || exec {aux_claim_fd}<&-
	aux_claim_fd=
}

# aux_prepare [OPTION...]: start a new branch list, and set the array
# $aux_workload to the command that perf should run. The options are those of
# aux_workload: -n ROUNDS in each batch, -j TASKS, -m to move between CPUs.
# A round is about 85 branches: 55 bytes of PT, or 2 KiB of BTS.
aux_prepare()
{
	: >"$aux_dir/log"
	: >"$aux_dir/status"
	aux_workload=("$aux_bin/aux_workload" -s "$aux_dir/steps" -l "$aux_dir/log"
		      -w "$aux_dir/status" "${aux_feed[@]}" "$@")
}

# aux_until PID COMMAND...: wait for COMMAND to succeed, while PID lives.
aux_until()
{
	local pid=$1 deadline=$((SECONDS + 120))

	shift
	until "$@"; do
		if ! kill -0 "$pid" 2>/dev/null || [ $SECONDS -gt $deadline ]; then
			"$@" || aux_fail "gave up waiting for: $*"
			return
		fi
		read -r -t 0.1 <>"$aux_dir/nap" || true
	done
}

aux_has_lines()
{
	local lines

	mapfile -n "$2" lines <"$1"
	[ ${#lines[@]} = "$2" ]
}

# aux_wait_batch PID N: wait until the workload, which PID runs, has ended its
# Nth batch. It then sleeps until aux_next_batch or aux_stop.
aux_wait_batch()
{
	aux_until "$1" aux_has_lines "$aux_dir/status" $(($2 + 1))
}

# aux_wait_rounds PID N: wait until N rounds have been traced in all.
aux_wait_rounds()
{
	aux_until "$1" aux_has_lines "$aux_dir/log" "$2"
}

aux_signal()
{
	local pid

	read -r pid <"$aux_dir/status" && kill "-$1" "$pid"
}

# Start another batch or, with -n 0, end the one that is running.
aux_next_batch()
{
	aux_signal USR1
}

# Make the workload exit with status 0.
aux_stop()
{
	aux_signal TERM
}

# aux_expected [CPU]: print "TID FROM TO" for each branch that was traced.
aux_expected()
{
	awk -v cpu="${1:-}" '
		NR == FNR {
			if ($2 != "B" && $2 != "n")
				branch[$1, count[$1]++] = $3 " " $4
			next
		}
		cpu == "" || cpu == $2 {
			if (!(($1, $3) in text))
				for (i = 0; i < count[$3]; i++)
					text[$1, $3] = text[$1, $3] $1 " " branch[$3, i] "\n"
			printf "%s", text[$1, $3]
		}' "$aux_dir/steps" "$aux_dir/log"
}

# aux_decoded FILE [CPU]: print the same from FILE; fail on a decoder error.
# Hardware also traces the code around the stepped function; that is left out.
aux_decoded()
{
	"$aux_reader" script -i "$1" --itrace=be -F hw:tid,ip,addr -G \
		${2:+-C "$2"} >"$aux_dir/script" 2>"$aux_dir/script.err" ||
		{ sed 's/^/# /' "$aux_dir/script.err" >&2; return 1; }

	awk -v real="$aux_real" '
		NR == FNR { stepped[$3]; next }
		/trace error/ { print "#" $0 >"/dev/stderr"; exit 1 }
		$3 != "=>" || $2 == "0" || $4 == "0" { next }
		!real || $2 in stepped { print $1, $2, $4 }' "$aux_dir/steps" "$aux_dir/script"
}

# aux_compare all|tail|part GOT EXPECTED MIN: GOT has at least MIN lines, and is
# all of EXPECTED, its end, or one unbroken part of it.
aux_compare()
{
	local count

	count=$(wc -l <"$2")
	[ "$count" -ge "$4" ] || aux_fail "$count branches decoded, fewer than $4" || return
	case $1 in
	all)	cmp -s "$2" "$3" ;;
	tail)	tail -n "$count" "$3" | cmp -s "$2" - ;;
	part)	tr '\n' , <"$3" | grep -Ff <(tr '\n' , <"$2") >/dev/null ;;
	*)	false ;;
	esac || aux_fail "the $count decoded branches are not the list's: expected $1"
}

# aux_check all|tail|part FILE MIN [CPU]: perf decodes FILE, without an error, to
# at least MIN branches, which are that much of the list. Sets $aux_count.
aux_check()
{
	local min=$3

	# On hardware, the other code takes a share of the area.
	[ "$aux_real" = 0 ] || min=1
	aux_expected "${4:-}" >"$aux_dir/expected"
	aux_decoded "$2" "${4:-}" >"$aux_dir/decoded" || aux_fail "$2 does not decode" || return
	aux_compare "$1" "$aux_dir/decoded" "$aux_dir/expected" "$min" || return
	aux_count=$(wc -l <"$aux_dir/decoded")
	echo "# ${4:+CPU $4: }$aux_count of $(wc -l <"$aux_dir/expected") branches"
}

# aux_check_libipt FILE [CPU]: after aux_check on PT that is one stream, libipt
# finds exactly the branches that perf found. libipt is given no shared library,
# so this is for the test unit only.
aux_check_libipt()
{
	"$aux_bin/aux_ipt_decode" "$aux_bin/aux_workload" "$@" >"$aux_dir/libipt" ||
		aux_fail "libipt cannot decode $1" || return
	cut -d ' ' -f 2- "$aux_dir/decoded" | cmp -s - "$aux_dir/libipt" ||
		aux_fail "libipt and perf disagree on $1"
}

# aux_has_tsc FILE: can the trace in FILE be ordered against context switches?
# Without that, per-CPU trace cannot be told apart by thread.
aux_has_tsc()
{
	"$aux_reader" report -D -i "$1" 2>/dev/null |
		awk '/Cap Time Zero/ && !seen++ { has = /1$/ } END { exit !has }'
}
