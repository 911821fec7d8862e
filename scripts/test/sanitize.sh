# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Make "perf" the sanitized build for the rest of this shell, and judge its reports at the end.
#
# Any memory error counts. Undefined behaviour and leaks count where the code that
# does it, or that allocates, is ours: the base has its own.

reports=$(mktemp -d)
chmod 1777 "$reports"
mkdir "$reports/bin"
ln -s "${PERF_BASE%/*}/perf-sanitized" "$reports/bin/perf"
export PATH=$reports/bin:$PATH
export ASAN_OPTIONS=log_path=$reports/log:exitcode=0 UBSAN_OPTIONS=log_path=$reports/log

judge_reports()
{
	local found

	found=$(cat "$reports"/log.* 2>/dev/null | awk '
		/ERROR: AddressSanitizer/ { left = 30 }
		/snapshot.*runtime error/ { left = 1 }
		/^Direct leak/ { leak = $0; next }
		leak && !/sanitizer|asan|zalloc|strbuf|hashmap/ {
			if (/snapshot/)
				print leak ":" $0
			leak = ""
		}
		left-- > 0' | head -n 100)
	rm -rf "$reports"
	[ -n "$found" ] || { echo "ok - ASan and UBSan report nothing"; return; }
	echo "# ${found//$'\n'/$'\n'# }"
	echo "not ok - ASan and UBSan report nothing"
}
trap judge_reports EXIT
