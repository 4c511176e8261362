# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The lab that demo and shell share: a small discovered fabric with traffic, a dead switch, a
# flapping link, a link with errors, a slow one that has been acknowledged, and a slow receiver.
# shellcheck source=qa/host/helpers.bash
. "$(dirname "${BASH_SOURCE[0]}")/../host/helpers.bash"

# ibsim carries no data and makes no errors, so the counters are advanced from here.
play() {
	local start=${EPOCHREALTIME//[!0-9]/} ms=0 step swell flow from to low high wait=0 errors=0
	local -A words=()

	while sleep 0.05; do
		step=$(((${EPOCHREALTIME//[!0-9]/} - start) / 1000 - ms)) ms=$((ms + step))
		# From 1000 down to 0 and back, every 24 s.
		swell=$((ms / 12 % 2000 - 1000)) swell=${swell#-}
		# Sender, receiver, and the least and the most GB/s.
		for flow in 'host8"[1] leaf2"[1] 12 12' 'leaf2"[5] spine0"[3] 12 12' 'spine0"[1] leaf0"[5] 12 12' \
			'leaf0"[4] host3"[1] 12 12' 'host5"[1] leaf1"[2] 5 5' 'host9"[1] leaf2"[2] 2 8' 'leaf1"[3] host6"[1] 6 20'; do
			read -r from to low high <<<"$flow"
			words[$from]=$((${words[$from]:-0} + step * 250 * (1000 * low + swell * (high - low))))
			echo "PerformanceSet \"$from PortCountersExtended.PortXmitData=${words[$from]}"
			echo "PerformanceSet \"$to PortCountersExtended.PortRcvData=${words[$from]}"
		done
		# host3 is slow, so each port on the way to it waits. A tick is 8 bytes, and this is 30% at HDR.
		wait=$(((wait + step * 937500) % 4000000000))
		for from in 'host8"[1]' 'leaf2"[5]' 'spine0"[1]' 'leaf0"[4]'; do
			echo "PerformanceSet \"$from PortCounters.PortXmitWait=$wait"
		done
		errors=$(((errors + RANDOM % 2 + (RANDOM % 60 ? 0 : 15)) % 60000))
		echo "PerformanceSet \"leaf2\"[2] PortCounters.SymbolErrorCounter=$errors"
	done >console
}

# The real pcp would look for this command among the installed ones.
pcp() { if [ "${1:-}" = infiniband ]; then pcp-infiniband "${@:2}"; else command pcp "$@"; fi; }

# have COUNT METRIC VALUE
have() { [ "$(pminfo -f "infiniband.$2" 2>&1 | grep -c "value $3\$")" = "$1" ]; }

# found FINDING
found() { pminfo -f infiniband.finding.severity | grep -qF "\"$1\""; }

# Pulls a cable between two switches, and puts it back once the agent has noticed.
drop_link() {
	sim 'Unlink "leaf1"[6]'
	wait_for found leaf1:6::down
	sim 'ReLink "leaf1"[6]'
	wait_for eval '! found leaf1:6::down'
	wait_for have 48 port.link.state 4
}

# scene_fabric [TOPOLOGY-OPTION...]
scene_fabric() {
	lab_init
	fabric 4 2 4 --cable host5:1 leaf1:2 1xHDR "$@"
	configure discover 'interval 1s'
	agent_start
	wait_for have 48 port.judged 1
}

# Returns once all are findings, but for the congestion.
scene_faults() {
	spawn play bash -c "$(declare -f play); play"
	pcp infiniband ack host5 --for 3d --note 'new cable ordered' >/dev/null
	drop_link
	drop_link
	wait_for found leaf1:6::flapping
	sim 'Unlink "leaf3"'
	wait_for found leaf3::switch_down
	wait_for found leaf2:2::errors
}

scene_start() {
	# A second Ctrl-C must not cut the clean-up short.
	trap 'trap "" INT TERM HUP PIPE; lab_end' EXIT
	trap 'exit 130' INT TERM HUP PIPE
	echo "Starting a simulated fabric, OpenSM and a private pmcd."
	# shellcheck disable=SC2119 # no options
	scene_fabric
	echo "Breaking some of it. Congestion must last a minute to count."
	scene_faults
	PATIENCE=200 wait_for found leaf0:4::congested
	wait_for have 1 health.unjudged 0
}

# Takes the place of the first scene. Its faults are in qa/mock/fabric.c.
worn_scene_start() {
	lab_end
	printf '\nibsim has no vendor MADs, so the rest is on the modelled fabric of the tests, with made-up values.\n'
	host_init
	MOCK_WORN=1 model mlx5_0:1
	device mlx5_0 InfiniBand
	configure discover 'interval 1s' 'collect firmware cable phy chassis'
	agent_start
	wait_for found leaf0:2::module
	wait_for found leaf0::fan
	wait_for have 4 node.psid '"MT_0000000223"'
	wait_for have 10 port.cable.part '"MO-200G-SR4"'
	wait_for have 1 health.unjudged 0
}
