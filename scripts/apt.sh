# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Download from Debian with package lists of our own: they are fresh, it takes no root,
# and the machine's sources stay as they are. apt checks the signatures.
#
# This holds the cache's lock, and gives the caller the scratch directory $work in it.

# shellcheck source=scripts/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

mkdir -p "$cache" "$build"
exec 9>"$cache/lock"
flock 9
work=$(mktemp -d "$cache/tmp.XXXXXX")
trap 'rm -rf "$work"' EXIT
sources=()

# own_apt ARGUMENT...: apt-get. What it downloads lands in $work.
own_apt()
{
	mkdir -p "$work/lists/partial" "$work/apt"
	(cd "$work" && apt-get -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/apt" \
		-o "APT::Sandbox::User=$(id -un)" "${sources[@]}" "$@")
}

# use_suites deb | deb-src SUITE...: those of the machine's mirrors, in place of its own.
use_suites()
{
	local keys=/usr/share/keyrings/debian-archive-keyring.gpg label mirror suite

	sources=()
	own_apt update || return
	for suite in "${@:2}"; do
		label=Debian
		[[ $suite != *-security ]] || label=Debian-Security
		# shellcheck disable=SC2016 # apt's own variable
		mirror=$(own_apt indextargets --format '$(REPO_URI)' "Label: $label" | sed -n 1p)
		[ -n "$mirror" ] || { say "apt knows no mirror of $label"; return 1; }
		echo "$1 [signed-by=$keys] $mirror $suite main"
	done >"$work/sources.list"
	sources=(-o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=/dev/null
		 -o Acquire::Languages=none)
	own_apt update
}
