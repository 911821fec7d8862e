#!/bin/bash
# Flight recorder: real programs have whole stacks with the right names, with one setting
# SPDX-License-Identifier: GPL-2.0
#
# SNAPSHOT_NODE and SNAPSHOT_PYTHON name other builds of those. The latter must be 3.12 or later.

# The cases are called by name, and the programs have variables of their own.
# shellcheck disable=SC2317,SC2016
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot_stack.sh
. "$(dirname "$0")/../lib/snapshot_stack.sh"

node=${SNAPSHOT_NODE:-node}
samples=${SNAPSHOT_SAMPLES:-60}

# measure PATTERN PERCENT: the stacks of the processes that match, once there are enough.
measure()
{
	need_unwinder
	need_tracepoints
	record -a --snapshot-stalls
	await enough "$1" "$samples"
	whole_share "$@"
}

# A JIT's names are saved just after the snapshot.
is_read()
{
	stacks cpu-clock
	grep -qE "$1" stacks
}

# A server may write over its environment, by which the others are known.
serve()
{
	spawn "$@"
	server=$pid
	at_end "kill -9 $server; wait $server; rm -f /tmp/perf-$server.map"
}

requests()
{
	need curl
	await test -S socket
	spawn curl -s --unix-socket socket 'http://localhost/page?[1-100000000]' >/dev/null
}

start_redis()
{
	need redis-server redis-benchmark redis-cli
	serve redis-server --port 0 --unixsocket "$PWD/socket" --save '' \
		--enable-debug-command yes >server.log
	await test -S socket
}

of_redis()
{
	start_redis
	spawn redis-benchmark -s socket -l -n 5000 -c 8 -t set,get,lpush,zadd,lrange_100 >/dev/null
	measure " $server;" 95
	has stacks ';aeMain@'
	program_holds redis-server '.whole >= 0.95 * .unwound'
}

of_nginx()
{
	need /usr/sbin/nginx
	seq 5000 >page
	cat >nginx.conf <<-EOF
		daemon off; master_process off; pid nginx.pid; error_log errors; events { }
		http {
			access_log access; client_body_temp_path .; proxy_temp_path .;
			fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
			server { listen unix:$PWD/socket; root $PWD; }
		}
	EOF
	serve /usr/sbin/nginx -p "$PWD" -e errors -c nginx.conf
	requests
	measure " $server;" 95
	has stacks ';ngx_process_events_and_timers@'
}

# Its sessions are forked, before the recorder starts and after.
of_postgres()
{
	local bin

	spawn_postgres
	await "$bin/pgbench" -qi -h "$PWD" -U test postgres 2>/dev/null
	spawn "$bin/pgbench" -T 600 -c 2 -h "$PWD" -U test postgres >/dev/null 2>&1
	spawn "$bin/pgbench" -T 600 -CS -h "$PWD" -U test postgres >/dev/null 2>&1
	measure '^postgres ' 95
	has stacks ';PortalRun@.*;PostmasterMain@'
}

start_node()
{
	need "$node"
	serve "$node" "$@" -e 'function render(request, response) {
			const rows = Array.from({ length: 2000 },
				(_, i) => ({ key: i * 7919 % 2000 }));
			response.end(JSON.stringify(rows.sort(by_key)));
		}
		function by_key(a, b) { return a.key - b.key; }
		require("http").createServer(render).listen("socket");'
	requests
}

of_node()
{
	start_node --perf-basic-prof --interpreted-frames-native-stack
	measure " $server;" 90
	await is_read "render [^;]*@perf-$server.map;.*;uv_run@"
}

# The rings have gone round many times since it compiled most of its code.
node_injected()
{
	start_node --perf-prof
	record -e cpu-clock -F 2000 -m 16K -p "$server"
	await enough_injected
	ask info --json
	holds '.spans | any(.since > 0 and .bytes > 12000)'
}

enough_injected()
{
	nap 1
	snap
	"$reader" inject -f --jit -i perf.data -o injected.data
	script ip,sym,dso injected.data

	# It is busy, and is called from V8's own sort, so it is never inlined.
	grep -qE "by_key .*/jitted-$server-" "$out"
}

node_unnamed()
{
	start_node
	measure " $server;" 90
	ask info
	has "$out" "lack the names of the runtime's frames: start it with --perf-basic-prof"
}

start_java()
{
	need java javac jcmd
	javac -d . "$sources/Busy.java"
	serve java "$@" Busy
	at_end "rm -f /tmp/hsperfdata_$(id -un)/$server /tmp/.java_pid$server"
}

of_java()
{
	start_java -XX:+PreserveFramePointer
	measure " $server;" 90
	ask info
	has "$out" "run 'jcmd PID Compiler.perfmap'"

	jcmd "$server" Compiler.perfmap >/dev/null
	stacks cpu-clock
	has stacks "Busy.render\([^;]*@perf-$server.map;.*;JavaMain@"
}

java_without_pointers()
{
	need_unwinder
	start_java
	record --call-graph auto -e cpu-clock -p "$server"
	await enough "@perf-$server.map;[^;]*cut short" 30
	ask info
	has "$out" 'stop in generated code: start it with -XX:\+PreserveFramePointer'
}

of_go()
{
	need go
	GOCACHE=$top_dir/go GOTOOLCHAIN=local CGO_ENABLED=0 go build -o busy "$sources/busy.go"
	serve ./busy
	requests
	measure " $server;" 90
	has stacks ';main\.render@busy;.*;net/http\.\(\*conn\)\.serve'

	# It may have no build id.
	stop
	ask pack -o pack.tar.gz
	rm -r busy "$HOME/.debug"
	tar -xf pack.tar.gz
	HOME=$PWD/perf-snapshot stacks cpu-clock perf-snapshot/perf.data
	has stacks ';main\.render@busy;'
}

of_python()
{
	local python=${SNAPSHOT_PYTHON:-python3}

	"$python" -c 'import sys; sys.activate_stack_trampoline("perf")' 2>/dev/null ||
		skip "it takes Python 3.12 or later"
	serve "$python" -X perf -c 'if True:
		import json
		def row(i):
			return { "key": i * 7919 % 2000 }
		def render():
			return json.dumps(sorted(map(row, range(2000)), key=lambda row: row["key"]))
		while render():
			pass'
	measure " $server;" 90
	await is_read 'py::row:.*;py::render:.*;py::<module>:'
}

python_unnamed()
{
	need /usr/bin/python3
	once -e cpu-clock -g -- /usr/bin/python3 -c 'sum(range(20000000))'
	ask info
	has "$out" 'start Python 3.12 or later with -X perf'
}

# Redis sleeps, and so holds its client up.
explained()
{
	need_unwinder
	need_feature bpf_skeletons
	start_redis
	watch_stalls syscalls:sys_enter_recvfrom..syscalls:sys_exit_recvfrom
	redis-cli -s socket debug sleep "$stall_s"
	explain
	verdict_is timer '.comm == "redis-server"'
	link_has 0 __libc_start_main
	says '.chain[1].stack | join(" ") | test("debugCommand .* aeMain .* __libc_start_main")'
}

check of_redis "Redis"
check_also of_nginx "nginx"
check_also of_postgres "PostgreSQL"
check_also of_node "Node, with the names of its functions"
check_also node_unnamed "without those, info gives the option for them"
check_also node_injected "perf inject --jit works once the rings have wrapped"
check_also of_java "the JVM, with a map that is dumped after the snapshot"
check_also java_without_pointers "without frame pointers, info gives the option for them"
check_also of_go "Go, which resolves from a pack once it is gone"
check_also of_python "Python, through its trampolines"
check_also python_unnamed "without those, info gives the option for them"
check explained "why has the outermost frames of the victim and of the culprit"
finish
