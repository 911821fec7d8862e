#!/bin/bash
# Flight recorder: on a healthy machine, perf snapshot why reports no stall that nobody has suffered
# SPDX-License-Identifier: GPL-2.0
#
#   HEALTHY_SECONDS   for how long
#   HEALTHY_KEEP      a directory for the snapshots whose verdict is not "none"

# The cases are called by name, and the programs have variables of their own.
# shellcheck disable=SC2317,SC2016
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot_stall.sh
. "$(dirname "$0")/../lib/snapshot_stall.sh"

# again SECONDS COMMAND...: a shell that runs it for good, with that pause.
again()
{
	spawn setpriv --pdeathsig KILL sh -c 'while :; do "$@"; sleep "$0"; done' "$@" >/dev/null
}

start_servers()
{
	spawn redis-server --port 0 --unixsocket "$PWD/redis" --save '' >/dev/null
	at_end "kill -9 $pid"
	await redis-cli -s redis ping 2>/dev/null
	spawn redis-cli -s redis subscribe news >/dev/null
	spawn redis-cli -s redis -r -1 blpop jobs 3 >/dev/null
	again 2 redis-cli -s redis -r 100 -i 0.01 publish news 1
	again 7 redis-cli -s redis -r 20 -i 0.02 rpush jobs 1

	spawn_postgres
	await "$bin/pgbench" -i -h "$PWD" -U test postgres 2>/dev/null
	again 3 "$bin/pgbench" -nS -c 3 -R 100 -T 5 -h "$PWD" -U test postgres

	spawn node -e 'require("http").createServer((_, reply) => reply.end()).listen("node")'
	await test -S node
	again 1 curl -s --unix-socket node --rate 20/s 'http://localhost/[1-50]'

	cat >Pool.java <<-EOF
		public class Pool {
			public static void main(String[] args) throws Exception {
				var pool = java.util.concurrent.Executors.newFixedThreadPool(4);
				for (;; Thread.sleep(1500))
					for (int i = 0; i < 100; i++, Thread.sleep(5))
						pool.submit(() -> new byte[4096]).get();
			}
		}
	EOF
	javac Pool.java
	spawn java -XX:-UsePerfData Pool
}

# For each thread, how many ns the kernel has counted it as waiting for a CPU. And as "io",
# how many for which some thread waited for I/O.
list_delays()
{
	grep -s . /proc/[0-9]*/task/*/schedstat | awk -F '[/: ]' '{ print $5, $8 }' || true
	awk -F = '/^some/ { printf "io %.0f\n", $NF * 1000 }' /proc/pressure/io
}

# The first reading is from before all that a snapshot holds.
was_suffered()
{
	local tid ns

	says '.verdict.kind == "preempted" or .verdict.kind == "disk"'
	read -r tid ns < <(jq -r 'if .verdict.kind == "disk" then "io \(.chain[-1].ns / 2)" else
		.chain | map(select(.state == "runnable"))[0] | "\(.tid) \(.ns)" end' why.json)
	awk -v tid="$tid" -v ns="$ns" '$1 == tid { delay[FILENAME] = $2 }
		END { exit ARGV[2] in delay && delay[ARGV[2]] - delay[ARGV[1]] < ns * 0.9 }' \
		"$1" "$2"
}

healthy()
{
	local until=$((SECONDS + ${HEALTHY_SECONDS:-60})) dumps=0 stalls=0 wrong=0 bin

	need_tracepoints
	[ -e /proc/pressure/io ] || skip "no pressure stall information"
	need jq redis-server redis-cli node curl javac make
	start_servers
	again 0 nice make -sB -j4 -C "$sources" OUTPUT="$PWD/built"
	record "${service[@]}" --snapshot-keep 1
	list_delays >delays.0

	while [ "$SECONDS" -lt "$until" ]; do
		nap 10
		snap
		dumps=$((dumps + 1))
		list_delays >"delays.$dumps"
		nice perf snapshot why --json >why.json
		[ "$(jq -r .verdict.kind why.json)" != none ] || continue

		stalls=$((stalls + 1))
		nice perf snapshot why >why.txt
		[ -z "${HEALTHY_KEEP:-}" ] || cp perf.data "$HEALTHY_KEEP/$dumps.data"
		(was_suffered "delays.$((dumps > 12 ? dumps - 12 : 0))" "delays.$dumps") ||
			wrong=$((wrong + 1))
	done
	note "$dumps dumps, of which $stalls had a stall"
	is "$wrong" = 0 "stalls that the kernel has not counted, of $stalls in $dumps dumps"
}

check healthy "servers, shells and a niced build give no stall that nobody has suffered"
finish
