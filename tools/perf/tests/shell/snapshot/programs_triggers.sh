#!/bin/bash
# Flight recorder: each kind of trigger fires once for a real program's incident
# SPDX-License-Identifier: GPL-2.0
#
# Each case first gives its program the same load without the incident, and no snapshot
# may come of that.

# The cases are called by name, and the programs have variables of their own.
# shellcheck disable=SC2317,SC2016
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot_incident.sh
. "$(dirname "$0")/../lib/snapshot_incident.sh"

last_cpu=$(($(nproc) - 1))

redis()
{
	redis-cli -s socket "$@" >/dev/null
}

# start_redis [WORD...]: behind those words, as $server.
start_redis()
{
	need_tracepoints
	need redis-server redis-cli jq
	spawn "$@" redis-server --port 0 --unixsocket socket --save '' --enable-debug-command yes \
		>server.log
	server=$pid
	at_end "kill -9 $server"
	await test -S socket
}

redis_runnable()
{
	need_cpus 2
	chrt -f 2 true || skip "no real-time priority"
	start_redis taskset -c "$last_cpu"
	watch "runnable>${threshold}ms" --filter 'comm == "redis-server"' -p "$server"
	redis -r 2000 incr counter
	redis debug sleep "${stall}e-3"
	quiet

	chrt -f 2 "$subject" cpu="$last_cpu" spin=$((stall + 150))
	await_incident "redis-server .tid $server. had been waiting for a CPU"
}

# The script spins for as many seconds as it is given, or until it has been held up.
redis_throttled()
{
	local script='local function now() local t = redis.call("time") return t[1] + t[2] / 1e6 end
		      local start, time, before = now(), now()
		      repeat before, time = time, now()
		      until time > start + ARGV[1] or time > before + ARGV[2] / 1000'

	make_cgroup cpu
	set_quota 1000 1000
	start_redis "${enter[@]}"
	watch "throttled>${threshold}ms" --filter 'comm == "redis-server"' -p "$server"
	redis -r 2000 incr counter
	redis eval "$script" 0 0.1 "$threshold"
	quiet

	set_quota 100 1000
	redis eval "$script" 0 100 "$threshold"
	await_incident "redis-server .tid $server. had been held back for .* by the CPU quota of"
}

redis_oom()
{
	limit_memory 64M
	start_redis "${enter[@]}"
	watch oom -a --filter 'pid != 1'
	redis debug populate 1000 key 1000
	is "$(status .hits)" = 0 "hits"

	redis debug populate 1000000 key 1000 || true
	await_incident "redis-server .tid $server. was chosen by the OOM killer"
	stack_has out_of_memory debugCommand processCommand
}

# Its own handler prints a report, and then raises the signal again.
redis_crash()
{
	start_redis
	watch crash --filter 'comm == "redis-server"' -a
	redis -r 2000 incr counter
	is "$(status .hits)" = 0 "hits"

	redis debug segfault || true
	await_incident "redis-server .tid $server. crashed with signal 11"
}

redis_deploy()
{
	need_uprobes
	need redis-server
	cp "$(command -v redis-server)" .
	watch "./redis-server:processCommand>${threshold}ms" -a
	cp redis-server redis-server.new
	mv redis-server.new redis-server
	await logged 'now watches the new'
	start_redis env "PATH=$PWD:$PATH"
	redis -r 2000 incr counter
	quiet

	redis debug sleep "${stall}e-3"
	await_incident "redis-server .tid $server. had been in processCommand for"
	stack_has '_*(clock_)?nanosleep' debugCommand processCommand
}

# An error leaves a query by siglongjmp(), and the session then idles.
postgres_query()
{
	local found=(/usr/lib/postgresql/*/bin/postgres) bin psql query
	local nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups)

	need_uprobes
	need "${found[-1]}" jq
	bin=${found[-1]%/*}
	psql=("$bin/psql" -XAtq -h "$PWD" -U test postgres)
	query=$bin/postgres:%postgresql:query
	chown 65534 .
	"${nobody[@]}" "$bin/initdb" -N -A trust -U test -D data >/dev/null
	spawn "${nobody[@]}" "$bin/postgres" -D data -F -k "$PWD" -h '' 2>server.log
	at_end "kill -QUIT $pid; wait $pid"
	await "${psql[@]}" -c '' 2>/dev/null

	watch "$query-start/string=arg1/..$query-done>${threshold}ms" -p "$pid"
	"${psql[@]}" -c 'select 1' -c 'select 1 / (n - 5) from generate_series(1, 10) n' \
		-c "\\! sleep ${stall}e-3" -c 'select 2' >/dev/null 2>&1
	quiet

	"${psql[@]}" -c "select pg_sleep($stall / 1000.0)" >/dev/null
	await_incident 'postgres .* had been between postgresql:query-start and'
	has "$out" '^Begin: +arg1="select pg_sleep'
	stack_has pg_sleep PortalRun PostgresMain
}

# The second request for /slow is put off, and the one thread serves others meanwhile.
nginx_request()
{
	local nginx=/usr/sbin/nginx get=(curl -sfo /dev/null --unix-socket socket)

	need_uprobes
	need "$nginx" curl jq
	cat >nginx.conf <<-EOF
		daemon off; master_process off; pid nginx.pid; error_log errors; events { }
		http {
			access_log off; root .; client_body_temp_path .; proxy_temp_path .;
			fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
			limit_req_zone \$uri zone=slow:64k rate=$((60000 / (3 * stall)))r/m;
			server {
				listen unix:$PWD/socket;
				location /slow { limit_req zone=slow burst=1; }
			}
		}
	EOF
	touch slow fast
	spawn "$nginx" -p "$PWD" -e errors -c nginx.conf
	await test -S socket
	trigger=$nginx:ngx_http_process_request/key=arg1/..$nginx:ngx_http_free_request
	watch "$trigger>${threshold}ms" -p "$pid"
	"${get[@]}" -Z 'http://localhost/fast?[1-200]' 2>/dev/null
	nap "$(printf %d.%03d $((stall / 1000)) $((stall % 1000)))"
	quiet

	"${get[@]}" http://localhost/slow
	spawn "${get[@]}" http://localhost/slow
	until is_gone "$pid"; do
		"${get[@]}" 'http://localhost/fast?[1-20]'
	done
	await_incident 'nginx .* had been between ngx_http_process_request and .*, with arg1=0x'
}

# twice TRIGGER PATTERN COMMAND...: its last argument is how long to stall; first 0.
twice()
{
	need_uprobes
	need jq "$3"
	watch_once "$1" -- "${@:3}" 0
	is "$(fired "$trigger")" = 0 "snapshots without an incident"
	watch_once "$1" -- "${@:3}" "$stall"
	incident "$2"
}

python_collects()
{
	local gc=/usr/bin/python3:%python:gc

	twice "${gc}__start..${gc}__done>${threshold}ms" \
		'python3 .* had been between python:gc__start' /usr/bin/python3 -ISc 'if True:
		import gc, sys, time
		class Cycle:
			def __init__(self, ms): self.me, self.ms = self, ms
			def __del__(self): time.sleep(self.ms / 1000)
		for ms in [0] * 50 + [int(sys.argv[1])] + [0] * 50:
			Cycle(ms)
			gc.collect()'
	has "$out" '^Begin: +arg1=2$'
}

# The parent of a vfork() sleeps until the child has opened its input.
python_blocked()
{
	twice "blocked>${threshold}ms" 'python3 .* had been in uninterruptible sleep' \
		/usr/bin/python3 -ISc 'if True:
		import os, sys
		os.mkfifo(path := "input" + sys.argv[1])
		os.system(f"(sleep {sys.argv[1]}e-3; : >{path}) &")
		os.posix_spawnp("true", ["true"], {},
				file_actions=[(os.POSIX_SPAWN_OPEN, 0, path, os.O_RDONLY, 0)])
		os.wait()'
	stack_has '(kernel_clone|wait_for)'
}

java_sleeps()
{
	local sleep

	need java javac
	sleep=$(dirname "$(realpath "$(command -v java)")")/../lib/server/libjvm.so
	sleep+=:%hotspot:thread__sleep
	javac -d . "$sources/Service.java"
	twice "${sleep}__begin..${sleep}__end>${threshold}ms" \
		'java .* had been between hotspot:thread__sleep__begin' \
		java -XX:-UsePerfData Service
}

rust_by_name()
{
	need /usr/bin/rustc
	/usr/bin/rustc --edition 2021 -O -o service "$sources/service.rs"
	twice "./service:service::handle>${threshold}ms" \
		'service .* had been in service::handle' ./service
}

# A supervisor outlives each, so the workload's own end says nothing.
supervised=(sh -c '"$@"; true' -)

node_throws()
{
	need node
	twice exit 'node .* exited with status 1' "${supervised[@]}" \
		node -e 'setTimeout(() => JSON.parse(+process.argv[1] ? "{" : "{}"))'
}

go_panics()
{
	need go
	cat >crash.go <<-EOF
		package main
		import "os"
		func main() { println([]int{0}[len(os.Args[1])-1]) }
	EOF
	GOCACHE=$top_dir/go GOTOOLCHAIN=local CGO_ENABLED=0 go build crash.go
	twice exit 'crash .* exited with status 2' "${supervised[@]}" ./crash
}

check_also redis_runnable "runnable: Redis is kept off its CPU"
check_also redis_throttled "throttled: Redis runs out of its quota"
check_also redis_oom "oom: Redis outgrows its limit"
check redis_crash "crash: Redis takes a fault"
check_also redis_deploy "a function: Redis is slow after an upgrade"
check_also python_blocked "blocked: Python waits for a child to start"
check_also node_throws "exit: Node has an uncaught exception"
check_also go_panics "exit: Go panics"
check postgres_query "USDT: a query of PostgreSQL's is slow, and one that fails is not"
check_also python_collects "USDT: Python's collector is slow"
check_also java_sleeps "USDT: a thread of the JVM's sleeps"
check_also nginx_request "a key: one request of nginx's is slow among fast ones"
check_also rust_by_name "a Rust function, as perf report names it"
finish
