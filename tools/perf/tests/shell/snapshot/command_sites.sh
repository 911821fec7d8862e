#!/bin/bash
# perf snapshot trigger sites: where the probes of arm64 code go, on any machine
# SPDX-License-Identifier: GPL-2.0

# The cases are called by name.
# shellcheck disable=SC2317
# shellcheck disable=SC2034,SC2154 # perf's build checks this without the library.
# shellcheck source=../lib/snapshot.sh
. "$(dirname "$0")/../lib/snapshot.sh"

arm64_sites()
{
	need_feature dwarf
	need_feature libtraceevent
	need clang ld.lld nm
	clang --target=aarch64-linux-gnu -fuse-ld=lld -nostdlib -shared -o exits.so \
		"$tests_dir/snapshot/exits-arm64.S"
	nm exits.so | awk 'split($3, part, ".") == 3 {
		sub(/^0*/, "0x", $1); sub(/_/, "-", part[1]); print part[2], part[1], $1 }
		$3 ~ /^no_/ { print $3, "refused" }' | sort >expected
	perf snapshot trigger sites exits.so | awk '$3 == "refused:" { print $2, "refused"; next }
		{ for (i = 3; i < NF; i += 2) print $2, $i, $(i + 1) }' | sort >found
	is "$(wc -l <expected)" -gt 20 "labels"
	diff expected found
}

not_a_program()
{
	echo text >file
	! perf snapshot trigger sites file 2>said || fail "accepted"
	has said "'file'"
}

check arm64_sites "each exit of arm64 code is found, and what is not safe is refused"
check not_a_program "a file that is no program is refused"
finish
