# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# . sanitize.sh sanitized | tsan
# Make "perf" that build for the rest of this shell, and judge its reports at the end.
#
# Any memory error or race counts. Undefined behaviour and leaks count where the code that
# does it, or that allocates, is ours: the base has its own.

reports=$(mktemp -d)
chmod 1777 "$reports"
mkdir "$reports/bin"
ln -s "${PERF_BASE%/*}/perf-$1" "$reports/bin/perf"
export PATH=$reports/bin:$PATH
export ASAN_OPTIONS=log_path=$reports/log:exitcode=0 UBSAN_OPTIONS=log_path=$reports/log
export TSAN_OPTIONS=$ASAN_OPTIONS

judge_reports()
{
	local found

	found=$(cat "$reports"/log.* 2>/dev/null | awk '
		/ERROR: AddressSanitizer|WARNING: ThreadSanitizer/ { left = 30 }
		/snapshot.*runtime error/ { left = 1 }
		/^Direct leak/ { leak = $0; next }
		leak && !/sanitizer|asan|zalloc|strbuf|hashmap/ {
			if (/snapshot/)
				print leak ":" $0
			leak = ""
		}
		left-- > 0' | head -n 100)
	rm -rf "$reports"
	[ -n "$found" ] || { echo "ok - the sanitizers report nothing"; return; }
	echo "# ${found//$'\n'/$'\n'# }"
	echo "not ok - the sanitizers report nothing"
}
trap judge_reports EXIT
