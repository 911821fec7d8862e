# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Paths and helpers that every script here shares.

set -euo pipefail

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
cache=${SNAPSHOT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/perf-snapshot}
jobs=${JOBS:-$(nproc)}

# The trees that we build have make logic of their own; ours must not leak in.
unset MAKEFLAGS MFLAGS MAKELEVEL

say()
{
	printf '%s\n' "$*" >&2
}

die()
{
	say "${0#"$top"/}: $*"
	exit 1
}

# version_of TREE
version_of()
{
	sed -n 's/^\(VERSION\|PATCHLEVEL\) = //p' "$1/Makefile" | paste -sd.
}

[[ ${BASE:-} = ?(7.3|6.12) ]] || die "the series is for Linux 7.3 and 6.12, not BASE=$BASE"
build=$top/build
[ "${BASE:-}" != 6.12 ] || build+=/6.12
src=$build/src		# the base, patched, with our files linked in
base=$build/base	# a link to the untouched base

# scripts/series/fetch-base chooses the base. Until it has, there is none.
base_version=
[ ! -d "$base/" ] || base_version=$(version_of "$base")

# lock NAME: wait for, then hold, a lock until this script ends.
lock()
{
	local fd

	mkdir -p "$build/lock"
	exec {fd}>"$build/lock/$1"
	flock "$fd"
}

# Share objects between clones and between the patched and the base tree.
use_ccache()
{
	export CCACHE_DIR=$cache/ccache CCACHE_BASEDIR=$top CCACHE_NOHASHDIR=1
	# perf names its absolute output there, and fixdep does not use the name.
	export CCACHE_IGNOREOPTIONS='-Wp,-MT,*'
	export PATH=/usr/lib/ccache:$PATH
}

# link_base DIRECTORY: make it a copy of the base, of hard links if that can be.
link_base()
{
	cp -al "$base/" "$1.new" 2>/dev/null || cp -aT "$base/" "$1.new"
	mv "$1.new" "$1"
}

# logged FILE COMMAND...: run quietly, and show the log's end on failure.
logged()
{
	local log=$1

	shift
	"$@" >"$log" 2>&1 && return
	tail -n 40 "$log" >&2
	die "failed; the whole log is $log"
}

# Of the patches on standard input, those that this base needs.
for_this_base()
{
	local name

	while read -r name; do
		[[ -f $top/patches/6.12/$name && ! -s $(hunks_of "$name") ]] || echo "$name"
	done
}

patch_names()
{
	sed -e 's/#.*//' -e '/^[[:space:]]*$/d' "$top/patches/series" | for_this_base
}

# text_of PATCH: the file that has its changelog.
text_of()
{
	if [ -f "$top/patches/$1" ]; then echo "$top/patches/$1"; else hunks_of "$1"; fi
}

# hunks_of PATCH: the file that has its hunks for this base.
hunks_of()
{
	local own=$top/patches/$base_version/$1

	if [ -f "$own" ]; then echo "$own"; else echo "$top/patches/$1"; fi
}

# touched_by PATCH: the files of this base that it changes.
touched_by()
{
	sed -n 's|^+++ b/||p' "$(hunks_of "$1")"
}

topics()
{
	sed -n 's/^# topic \([^ ]*\).*/\1/p' "$top/patches/series"
}

# added_by PATCH: the new files that it names.
added_by()
{
	sed -n -e '/^--- /q' -e 's/^Adds: *//p' "$(text_of "$1")"
}

# The files that belong in the kernel tree, committed or not.
our_files()
{
	local dir

	for dir in Documentation include kernel samples tools; do
		[ ! -d "$top/$dir" ] ||
			(cd "$top" && find "$dir" -type f ! -name '*~' ! -name '*.swp')
	done | if [ "$base_version" = 6.12 ]; then cat; else grep -v 'compat-6\.12'; fi | sort
}

# Ours, and those of upstream's that need no hardware counter.
selftests()
{
	echo mmap watermark_signal
	sed -n 's/^TEST_GEN_PROGS += //p' "$src/tools/testing/selftests/perf_events/Makefile"
}

cross_prefix()
{
	case $1 in
	arm64)	echo aarch64-linux-gnu- ;;
	i386)	echo i686-linux-gnu- ;;
	esac
}

# For compiling a file of perf without its makefiles, from tools/perf.
perf_cflags=(-std=gnu11 -D_GNU_SOURCE
	     -I{util/include,arch/x86/include,../include,../arch/x86/include/uapi,../include/uapi}
	     -I{../arch/x86/include,util,.,../lib,../lib/perf/include})
[ "$base_version" != 6.12 ] || perf_cflags+=(-include snapshot/compat-6.12.h)

# tap_cases PREFIX: the results in a stream of TAP, as scripts/test/run counts them.
tap_cases()
{
	sed -nE -e "s/^ *((not )?ok) [0-9]+ /\1 - $1: /p" -e 's/^ *#/#/p'
}

# Kernel parameters with which a guest ends at its first fault.
stop_at_faults="panic=-1 oops=panic panic_on_warn=1 softlockup_panic=1"
stop_at_faults+=" sysctl.kernel.hung_task_panic=1"

# check_console FILE [COPY]: fail if the guest's kernel has reported anything there.
check_console()
{
	local trouble='WARNING:|BUG:|Oops|Kernel panic|rcu.*detected stall|blocked for more than'

	trouble+='|UBSAN:|ODEBUG:|unreferenced object|[Kk]memleak disabled|leak detector disabled'
	! grep -E -m1 -B3 -A70 "$trouble" "$1" >&2 ||
		die "the guest kernel reported a fault; see ${2:-$1}"
}
