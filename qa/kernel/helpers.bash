# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# What the kernel tests share. They change the system, so each file gets a guest of its own:
#   make kernel-programs && qa/run qa/kernel/FILE.bats
# A file on InfiniBand begins: vhca_fabric 2 2 3; plug host0 vhca0; install_agent local

# shellcheck source=qa/fabric/helpers.bash
. "$(dirname "${BASH_SOURCE[0]}")/../fabric/helpers.bash"

# load_modules NAME...: the first call of every file, so it also makes sure of being in a guest.
load_modules() {
	grep -qw pmdaib.guest /proc/cmdline || fail 'run this with qa/run, which boots a guest' || return
	export PATIENCE=120
	modprobe -a -d "$MODULES" "$@"
}

# udev would do this.
open_verbs() { chmod 666 /dev/infiniband/uverbs*; }

# --- The installed agent

# install_agent [LINE...]: the guest's own pmcd, "make install" and Install, with these lines as the config.
install_agent() {
	unset PCP_DIR PMCD_PORT PMCD_SOCKET
	export PMCD=pmcd CONFIG=/var/lib/pcp/pmdas/infiniband/config STATE=/var/lib/pcp/config/pmda/91.state
	export HISTORY=${STATE%.state}.history AGENT_LOG=/var/log/pcp/pmcd/infiniband.log
	sed -i -E '/^(root|pmcd)\s/!{/(pipe|dso)\s/d}' /etc/pcp/pmcd/pmcd.conf
	install -d -o pcp -g pcp /run/pcp /var/log/pcp/pmcd
	(cd /var/lib/pcp/pmns && ./Rebuild -s)
	make -s -C "$ROOT" -o all install BUILD="$BUILD"
	(($# == 0)) || configure "$@"
	installed_pmcd_start
	(cd /var/lib/pcp/pmdas/infiniband && ./Install </dev/null)
}

# "pmcd_stop" ends it, and waits for the agent to exit.
installed_pmcd_start() {
	spawn pmcd env -C /var/log/pcp/pmcd PMCD_ROOT_AGENT=1 /usr/lib/pcp/bin/pmcd -f -A -q 30 -t 30 -i 127.0.0.1
	wait_for pmcd_answers
}

# The installed agent is a child of pmdaroot, and the only one in the guest.
agent_pid() { pgrep -r R,S,D -x pmdaib; }

never_dropped() { ! grep -a 'Cleanup "infiniband"' "${AGENT_LOG%/*}/pmcd.log" && agent_answers; }

# --- Virtual adapters: see vhca/README.md

# vhca_fabric LEAVES SPINES HOSTS [OPTION...]: as "fabric". The lab's oracles, and all else under "ib",
# talk to ibsim directly, whatever is done to an adapter. A bare perfquery goes through the kernel.
vhca_fabric() {
	load_modules ib_umad ib_uverbs || return
	insmod "$BUILD/vhca/vhca.ko"
	lab_init
	# Blank but not empty, so that the lab's agent_start preloads nothing either.
	export AGENT_PRELOAD=' '
	fabric "$@"
}

# plug NODE DEVICE: an adapter that is this node. The kernel gives it the first free name of vhca0, vhca1...
plug() {
	[ -p "$LAB/$1.in" ] || mkfifo "$LAB/$1.in"
	SPAWN_INPUT=$LAB/$1.in spawn "$1" "$BUILD/vhca/relay" "$1"
	wait_for has_verbs "$2"
	open_verbs
}

has_verbs() { grep -qsx "$1" /sys/class/infiniband_verbs/uverbs*/ibdev; }

# unplug NODE
unplug() { stop "$1"; }

# relay NODE COMMAND...: one of those in vhca/relay.c. It returns once that is in force.
relay() {
	: >"$LAB/$1.out"
	echo "${*:2}" >"$LAB/$1.in"
	wait_for test -s "$LAB/$1.out"
	same "$(<"$LAB/$1.out")" ok "the relay's answer"
}

# hang NODE, resume NODE: the adapter's firmware and cable stand still, and then catch up.
hang() { kill -STOP "$(pid_of "$1")"; }
resume() { kill -CONT "$(pid_of "$1")"; }

# For every file: bats does not end while anything that a test started still runs.
teardown_file() {
	stop pmcd
	lab_end
}
