# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The lab that demo and shell share: a small discovered fabric with traffic and four sick links.
# shellcheck source=lab.sh
. "$(dirname "${BASH_SOURCE[0]}")/lab.sh"

# ibsim carries no data and makes no errors, so the counters are advanced from here.
play() {
	local start=${EPOCHREALTIME//[!0-9]/} ms flow from to rate wide=PortCountersExtended

	while sleep 0.05; do
		ms=$(((${EPOCHREALTIME//[!0-9]/} - start) / 1000))
		# Sender, receiver and GB/s.
		for flow in 'host8"[1] leaf2"[1] 21' 'leaf2"[5] spine0"[3] 21' 'spine0"[2] leaf1"[5] 21' \
			'leaf1"[4] host7"[1] 24' 'host5"[1] leaf1"[2] 3' 'host2"[1] leaf0"[3] 12' 'leaf0"[4] host3"[1] 12'; do
			read -r from to rate <<<"$flow"
			echo "PerformanceSet \"$from $wide.PortXmitData=$((ms * rate * 250000 + ms * 10000))"
			echo "PerformanceSet \"$to $wide.PortRcvData=$((ms * rate * 250000 + ms * 10000))"
		done
		echo "PerformanceSet \"leaf2\"[2] PortCounters.SymbolErrorCounter=$((ms * 14 / 1000 % 60000))"
		echo "PerformanceSet \"leaf1\"[4] PortCounters.PortXmitWait=$((ms * 30000 % 4000000000))"
	done >console
}

# The real pcp would look for this command among the installed ones.
pcp() { if [ "${1:-}" = infiniband ]; then pcp-infiniband "${@:2}"; else command pcp "$@"; fi; }

# have COUNT METRIC VALUE
have() { [ "$(pminfo -f "infiniband.$2" 2>&1 | grep -c "value $3\$")" = "$1" ]; }

scene_start() {
	# A second Ctrl-C must not cut the clean-up short.
	trap 'trap "" INT TERM HUP PIPE; lab_end' EXIT
	trap 'exit 130' INT TERM HUP PIPE
	echo "Starting a simulated fabric, OpenSM and a private pmcd."
	lab_init
	fabric 3 2 4 --cable host5:1 leaf1:2 1xHDR
	configure discover 'interval 2s'
	agent_start
	wait_for have 36 port.reachable 1
	sim 'Unlink "leaf0"[6]'
	wait_for have 2 port.link.lost 1
	spawn play bash -c "$(declare -f play); play"
}
