#!/bin/bash
# Flight recorder: real programs compute what they do alone, whatever the trigger
# SPDX-License-Identifier: GPL-2.0
#
# Each program has a function NAME_setup, which sets the $function to time, and a
# function NAME_run MS. That handles some errors, and ends with one stall of that
# long in the function. It prints "slow from here on" to standard error before it.

# The cases are called by name, and the programs have variables of their own.
# shellcheck disable=SC2317,SC2016
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot.sh
. "$(dirname "$0")/../lib/snapshot.sh"

threshold=${SNAPSHOT_SLOW_MS:-500}
stall=$((threshold * 3 / 2))
sources=$tests_dir/snapshot

# until_there FILE, for the programs' own shell.
until_there()
{
	until [ -e "$1" ]; do
		sleep 0.02
	done
}

# Time for a call that an error has left to seem to hang.
idle()
{
	sleep "$1"e-3
	echo 'slow from here on' >&2
}

# A server is to end with the shell that started it.
serve()
{
	setpriv --pdeathsig KILL "$@" &
}

redis_setup()
{
	need redis-server redis-cli
	function=$(command -v redis-server):processCommand
}

redis_run()
{
	serve redis-server --port 0 --unixsocket socket --save '' --enable-debug-command yes \
		>server.log
	until_there socket
	redis-cli -s socket -r 200 incr counter | tail -n 1
	redis-cli -s socket eval 'return { pcall(error, "caught") }' 0
	redis-cli -s socket eval 'error("thrown")' 0
	idle "$1"
	redis-cli -s socket debug sleep "$1"e-3
	redis-cli -s socket shutdown
	wait $!
}

as_nobody=(--reuid=65534 --regid=65534 --clear-groups)

postgres_setup()
{
	local found=(/usr/lib/postgresql/*/bin/postgres)

	need "${found[-1]}"
	export bin=${found[-1]%/*}
	function=$bin/postgres:PortalRun
	chown 65534 .
	setpriv "${as_nobody[@]}" "$bin/initdb" -N -A trust -U test -D data >/dev/null
}

# An error leaves the function by siglongjmp(), and the session then idles.
postgres_run()
{
	local psql=("$bin/psql" -XAtq -h "$PWD" -U test postgres)

	serve "${as_nobody[@]}" "$bin/postgres" -D data -F -k "$PWD" -h '' 2>server.log
	until "${psql[@]}" -c '' 2>/dev/null; do
		sleep 0.02
	done
	{
		echo 'select sum(n) from generate_series(1, 10000) n;'
		echo 'select 1 / (n - 5) from generate_series(1, 10) n;'
		idle "$1"
		echo "select pg_sleep($1 / 1000.0);"
	} | "${psql[@]}" 2>&1
	kill -INT $!
	wait $!
}

# It waits for requests in this function, so being idle is its stall.
nginx_setup()
{
	need /usr/sbin/nginx curl
	function=/usr/sbin/nginx:ngx_process_events_and_timers
	cat >nginx.conf <<-EOF
		daemon off; pid nginx.pid; error_log errors; events { }
		http {
			access_log off; client_body_temp_path .; proxy_temp_path .;
			fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
			server {
				listen unix:$PWD/socket;
				location /echo { return 200 "\$args\n"; }
			}
		}
	EOF
}

nginx_run()
{
	serve /usr/sbin/nginx -p "$PWD" -e errors -c nginx.conf
	until_there socket
	curl -s --unix-socket socket 'http://localhost/echo?[1-50]' http://localhost/missing
	echo 'slow from here on' >&2
	sleep "$1"e-3
	kill -QUIT $!
	wait $!
}

java_setup()
{
	need java javac
	function=$(dirname "$(realpath "$(command -v java)")")/../lib/server/libjvm.so:JVM_Sleep
	javac -d . "$sources/Service.java"
	# Later releases have renamed it.
	! nm -D "${function%:*}" | matches JVM_SleepNanos || function+=Nanos
}

java_run()
{
	java -XX:-UsePerfData Service "$1"
}

node_setup()
{
	local library

	need node
	library=$(ldd "$(command -v node)" | awk '/libuv/ { print $3 }')
	function=${library:-$(command -v node)}:uv_run
}

node_run()
{
	node -e 'let sum = 0;
		for (let n = 0; n < 1e6; n++)
			try { sum += n % 1000 ? n : JSON.parse("{"); } catch (error) { sum++; }
		console.error("slow from here on");
		process.exitCode = 3;
		setTimeout(() => console.log(sum), process.argv[1]);' "$1"
}

# The interpreter's loop jumps through a table of labels, and calls itself.
python_setup()
{
	need /usr/bin/python3
	function=/usr/bin/python3:_PyEval_EvalFrameDefault
}

python_run()
{
	/usr/bin/python3 -ISc 'if True:
		import sys, time
		def parse(text):
			try:
				return int(text)
			except ValueError:
				return len(text)
		print(sum(map(parse, ["1", "x", "22"] * 100)))
		print("slow from here on", file=sys.stderr, flush=True)
		time.sleep(int(sys.argv[1]) / 1000)
		sys.exit(3)' "$1"
}

cxx_setup()
{
	need c++
	c++ -O2 -pthread "$@" -o service "$sources/service.cc"
	function=./service:service::handle
}

rust_setup()
{
	need /usr/bin/rustc
	/usr/bin/rustc --edition 2021 -O -o service "$sources/service.rs"
	function=./service:$(nm service | awk '$3 ~ /^_ZN7service6handle/ { print $3 }')
}

go_setup()
{
	need go
	export GOCACHE=$top_dir/go GOTOOLCHAIN=local CGO_ENABLED=0
	go build -o service "$sources/service.go"
	function=./service:main.handle
}

service_run()
{
	./service "$1"
}

# unharmed NAME [OPTION...]
unharmed()
{
	local run=$1_run status=0 workload triggers options trigger

	need_uprobes
	need_known_machine
	"$1_setup" "${@:2}"
	declare -F "$run" >/dev/null || run=service_run
	workload=$(declare -f until_there idle serve "$run"; declare -p as_nobody; echo "$run \$0")
	bash -c "$workload" 0 >alone 2>/dev/null || status=$?
	[ -s alone ] || fail "alone, it printed nothing"

	# The first is to fire once, the last never, and the others at some time.
	triggers=("$function>${threshold}ms" "$function" "$function..$function>${threshold}ms"
		  syscalls:sys_enter_exit_group
		  "raw_syscalls:sys_enter..raw_syscalls:sys_exit>${threshold}ms" crash)
	for options in '' '-g -a' '--call-graph dwarf'; do
		rm -f socket
		# shellcheck disable=SC2086
		launch -e cpu-clock $options --snapshot-interval 1m --no-snapshot-after \
			"${triggers[@]/#/--snapshot-on=}" -- bash -c "$workload" "$stall" >recorded
		ends_with "$status"
		diff alone recorded || fail "with '$options' it printed something else"

		lacks "$log" 'may seem to hang|were lost'
		is "$(fired crash)" = 0 "snapshots of a crash"
		for trigger in "${triggers[@]::5}"; do
			is "$(fired "$trigger")" = 1 "snapshots of $trigger with '$options'"
		done
		# With -a, that of another process may have been slow first.
		sed '/^slow from here on/q' "$log" >while_quick
		[[ $options = *-a && $function = /* ]] ||
			! grep -F "on trigger ${triggers[0]}" while_quick || fail "a false alarm"
	done
}

# Its calls would begin in a thread that is recorded, and end in another.
some_threads()
{
	need_uprobes
	go_setup
	refused 'goroutines change threads' -S --per-thread --snapshot-on "$function>1s" ./service 0
	refused "Go's assembly" -S --snapshot-on './service:runtime.futex.abi0>1s' ./service 0
}

check "unharmed redis" "Redis, and Lua's errors"
check_also "unharmed postgres" "PostgreSQL, and its siglongjmp()"
check_also "unharmed nginx" "nginx"
check_also "unharmed java" "the JVM, and the faults that it handles"
check_also "unharmed node" "Node"
check_also "unharmed python" "Python"
check_also "unharmed cxx" "C++, and its exceptions"
check_also "unharmed cxx -static" "the same with the unwinder in the program"
check_also "unharmed rust" "Rust, and its panics"
check_also "unharmed go" "Go, and its stacks, threads and panics"
check some_threads "what cannot be timed in Go is refused"
finish
