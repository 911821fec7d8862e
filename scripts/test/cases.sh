# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# For a suite whose cases are commands. It ends with "exit $status".

# shellcheck source=scripts/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

status=0

fail()
{
	say "$*"
	exit 1
}

# says PATTERN COMMAND...: it succeeds, and prints that.
says()
{
	local output

	output=$("${@:2}" 2>&1) || fail "'${*:2}' failed: $(tail <<<"$output")"
	grep -qE -- "$1" <<<"$output" || fail "no '$1' from '${*:2}': $(head -n 35 <<<"$output")"
}

await()
{
	local deadline=$((SECONDS + 120))

	until "$@"; do
		[ "$SECONDS" -lt "$deadline" ] || fail "gave up waiting for: $*"
		sleep 0.1
	done
}

# check DESCRIPTION COMMAND...: run that in a subshell, under "set -e".
check()
{
	local output result start=$SECONDS

	set +e
	output=$(set -e; "${@:2}" 2>&1)
	result=$?
	set -e
	if [ $result = 0 ]; then
		echo "ok - $1 ($((SECONDS - start))s)"
	else
		tail -n 40 <<<"$output" | sed 's/^/# /'
		echo "not ok - $1 ($((SECONDS - start))s)"
		status=1
	fi
}
