# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
# What the tests of "perf snapshot" share, on top of snapshot.sh.

# Quotes, a backslash, an escape, a byte that is not UTF-8, and a letter that is.
odd_name=$'a"b\\c\e\xff\xc3\xa9'
# The same as a jq string, and as it is shown to a person.
odd_json='"a\"b\\c\u001b\\xff\u00e9"'
odd_shown=$'a"b\\c\\x1b\\xff\xc3\xa9'

# ask ARGUMENT...: perf snapshot succeeds. What it prints is in $out.
ask()
{
	"${as[@]}" perf snapshot "$@" >"$out" 2>"$case_dir/err" ||
		fail "perf snapshot $*: status $?: $(cat "$case_dir/err")"
}

# denied PATTERN ARGUMENT...: it fails, without a crash or any output, and says that.
denied()
{
	local status=0

	"${as[@]}" perf snapshot "${@:2}" >"$out" 2>"$case_dir/err" || status=$?
	[ $status = 129 ] || is $status = 1 "the status of '${*:2}'"
	has "$case_dir/err" "$1"
	[ ! -s "$out" ] || fail "'${*:2}' failed, yet printed: $(head -n 3 "$out")"
}

# holds FILTER...: $out is JSON, and each jq filter gives true.
holds()
{
	local filter all=true

	need jq
	for filter in "$@"; do
		all+=" and ($filter)"
	done
	jq -e "$all" "$out" >/dev/null && return
	for filter in "$@"; do
		jq -e "$filter" "$out" >/dev/null ||
			fail "not so: $filter: $(jq -c . "$out" | cut -c 1-600)"
	done
}

# jq would put up with bytes that are not.
is_utf8()
{
	iconv -f UTF-8 -t UTF-8 "$out" >/dev/null || fail "the output is not UTF-8"
}

# slices FILE [OPTION...]: a timeline, which must nest properly on each row. $out gets
# its events, with each B and E pair as an X that has its "stack", outermost first.
slices()
{
	need jq
	ask timeline "$@" -o -
	is_utf8
	# shellcheck disable=SC2016
	jq '[.traceEvents | group_by(.tid)[] |
		foreach (.[], null) as $e ({ open: [], ts: 0 };
			if $e == null then
				if .open != [] then error("left open") else .done = null end
			elif $e.ph != "B" and $e.ph != "E" then .done = $e
			elif $e.ts < .ts then error("back in time: \($e)")
			elif $e.ph == "B" then { open: (.open + [$e]), ts: $e.ts }
			elif .open[-1].ts == $e.ts then error("no length: \($e)")
			elif .open[-1].name != $e.name then error("not open: \($e)")
			else { open: .open[:-1], ts: $e.ts, done: (.open[-1] +
			       { ph: "X", dur: ($e.ts - .open[-1].ts), stack: [.open[].name] }) }
			end;
			.done // empty)]' "$out" >"$out.new" || fail "the timeline is malformed"
	mv "$out.new" "$out"
}
