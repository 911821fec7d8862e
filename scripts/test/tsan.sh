# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Make "perf" the build with ThreadSanitizer for the rest of this shell, and judge its
# reports at the end. Any report counts.

reports=$(mktemp -d)
chmod 1777 "$reports"
mkdir "$reports/bin"
ln -s "${PERF_BASE%/*}/perf-tsan" "$reports/bin/perf"
export PATH=$reports/bin:$PATH
export TSAN_OPTIONS=log_path=$reports/log:exitcode=0

judge_reports()
{
	local found

	found=$(cat "$reports"/log.* 2>/dev/null | grep '^SUMMARY: ' | sort | uniq -c)
	if [ -z "$found" ]; then
		rm -rf "$reports"
		echo "ok - ThreadSanitizer reports nothing"
		return
	fi
	echo "# ${found//$'\n'/$'\n'# }"
	echo "not ok - ThreadSanitizer reports nothing (its reports are in $reports)"
}
trap judge_reports EXIT
