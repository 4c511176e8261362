# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Made-up hosts: a sysfs tree under IB_STATSPATH, and ports that lead to the modelled fabric.

# shellcheck source=qa/fabric/helpers.bash
. "$(dirname "${BASH_SOURCE[0]}")/../fabric/helpers.bash"

host_init() {
	lab_init
	export IB_STATSPATH=$LAB/host MOCK_PORTS=$LAB/ports AGENT_PRELOAD=$LAB/umad.so
	SYSFS=$IB_STATSPATH/sys/class/infiniband
	mkdir -p "$SYSFS" "$MOCK_PORTS"
	cp "$BUILD/umad.so" "$LAB"
}

# put FOLDER FILE=TEXT...: each file changes in one step, as sysfs does.
put() {
	local pair

	for pair in "${@:2}"; do
		mkdir -p "$(dirname "$1/${pair%%=*}")"
		echo "${pair#*=}" >"$LAB/text"
		mv "$LAB/text" "$1/${pair%%=*}"
	done
}

# device NAME LINK-LAYER [FILE=TEXT...]: with one active port. Its GID is that of the model's host0.
device() {
	put "$LAB/new" 'node_type=1: CA' node_guid=0002:c903:0000:0100 "ports/1/link_layer=$2" \
		'ports/1/state=4: ACTIVE' ports/1/gids/0=fe80:0000:0000:0000:0002:c903:0000:0101 "${@:3}"
	mv "$LAB/new" "$SYSFS/$1"
}

# model ARGUMENT...: see qa/mock/fabric.c.
model() {
	rm -f "$MOCK_PORTS"/*
	spawn model env -C "$MOCK_PORTS" mock-fabric "$@"
	wait_for test -S "$MOCK_PORTS/$1"
}

# finds [SUBJECT::CAUSE=SEVERITY...]: these are all the open findings. It has no file read.
finds() {
	agent_answers || fail "the agent does not answer" || return
	pminfo infiniband.finding.severity >/dev/null || return
	same "[$(values finding.severity | tr '\t' = | LC_ALL=C sort | paste -sd ' ')]" \
		"[$(printf '%s\n' "$@" | LC_ALL=C sort | paste -sd ' ')]" 'open findings'
}

# has_judged LINKS: there are that many, and each is known to be sound or sick.
has_judged() { has health.links '' "$1" && has health.unjudged '' 0; }
