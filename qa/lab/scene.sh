# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The lab that demo and shell share: the agent on host0 of a small fabric, one link of which is busy.
# shellcheck source=lab.sh
. "$(dirname "${BASH_SOURCE[0]}")/lab.sh"

# ibsim carries no data, so the counters of leaf1:1 are advanced by about 10 GB a second.
traffic() {
	local start=${EPOCHREALTIME//[!0-9]/} words

	while sleep 0.05; do
		words=$(((${EPOCHREALTIME//[!0-9]/} - start) * 2500))
		echo "PerformanceSet \"leaf1\"[1] PortCountersExtended.PortXmitData=$words"
	done >console
}

all_ports_answer() {
	[ "$(pminfo -f infiniband.port.reachable 2>&1 | grep -c 'value 1$')" = 4 ]
}

scene_start() {
	local shape=(2 1 2 --cable host3:1 leaf1:2 1xQDR)

	# A second Ctrl-C must not cut the clean-up short.
	trap 'trap "" INT TERM HUP PIPE; lab_end' EXIT
	trap 'exit 130' INT TERM HUP PIPE
	echo "Starting a simulated fabric, OpenSM and a private pmcd."
	lab_init
	fabric "${shape[@]}"
	configure local "$("$ROOT/qa/lab/topology" "${shape[@]}" --config | grep -E '^(host3:1|leaf1:[12]) ')"
	agent_start
	wait_for all_ports_answer
	spawn traffic bash -c "$(declare -f traffic); traffic"
}
