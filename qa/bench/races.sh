# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The agent against its peers, one at a time on the same fabric.

REPEATS=5

# fresh_fetches NAME [BARE-NAME]: with every port listed, and no other line in the config.
fresh_fetches() {
	local metrics=(infiniband.port.{in.bytes,out.bytes,total.errors.symbol})

	use_pcp "$1"
	trap pmcd_stop EXIT
	tally_use "$1.tally" $((4 * PORTS))
	topology --config >"$CONFIG"
	agent_start
	PATIENCE=25 eventually has_count port.in.bytes "$PORTS"
	for _ in $(seq "$REPEATS"); do
		# A fetch that closely follows another would share its readings.
		sleep 0.2
		fetched "$1" $((3 * PORTS)) 0 "${metrics[@]}"
		[ -n "${2:-}" ] || continue
		replay
		note "$2" "$TOOK" "$MADS"
	done
}

# fetch_race [MICROSECONDS]: the round trip.
fetch_race() {
	local theirs

	theirs=$(find "$TOOLS/pcp-pmda-infiniband" -name pmdaib -type f)
	[ -z "${1:-}" ] || export MAD_DELAY_US=$1 SHIM=$LAB/delay.so:$SHIM
	attempt fresh_fetches "fetch${1:-}" "bare-fetch${1:-}"
	AGENT=$theirs AGENT_PMNS=${theirs%/*}/pmns REPEATS=3 attempt fresh_fetches "pcp-fetch${1:-}"
}

# sweeper_start [LINE...]: notes the time of discovery, unless the config has more lines. The long
# interval keeps the rolling sweep from doing part of the work that is to be timed.
sweeper_start() {
	configure discover 'interval 1h' "$@"
	coproc SWEEPER { ib timeout "$PATIENCE" bench-sweep "$CONFIG"; }
	read -r -u "${SWEEPER[0]}" TOOK MADS
	(($#)) || note discovery "$TOOK" "$MADS"
}

# sweep [NAME]: sets $TOOK and $MADS.
sweep() {
	tally_clear
	echo >&"${SWEEPER[1]}"
	read -r -u "${SWEEPER[0]}" TOOK MADS
	(($# == 0)) || note "$1" "$TOOK" "$MADS"
}

sweeper_stop() {
	local input=${SWEEPER[1]} pid=$SWEEPER_PID

	exec {input}>&-
	wait "$pid"
}

# Switch ports only: a host's identity check goes through the small window of SMPs.
engine_race() {
	tally_use engine.tally $((4 * PORTS))
	sweeper_start 'exclude host*'
	for _ in $(seq "$REPEATS"); do
		sweep
		note_each engine
		replay
		note_each bare
	done
	sweeper_stop
}

perfmgr_sweep() {
	tally_clear
	echo 'perfmgr sweep' >"$LAB/opensm.in"
	wait_for is_quiet
}

perfmgr_race() {
	local round commands

	# The first two ask for capabilities.
	perfmgr_sweep
	perfmgr_sweep
	for round in 1 2; do
		timed ibnetdiscover 0 ib ibnetdiscover
		sweeper_start
		sweep sweep
		perfmgr_sweep
		note perfmgr "$(tally seconds)" "$(tally mads)"
		mapfile -t commands < <(sed -nE "s/^Switch[^\"]*(\"[^\"]*\").*/PerformanceSet \1[1] PortCounters.PortXmitWait=$round/p" "$LAB/topology")
		sim "${commands[@]}"
		sweep busy-sweep
		sweeper_stop
	done
}

diags_race() {
	tally_use diags.tally $((2 * PORTS))
	sweeper_start
	for _ in 1 2 3; do
		sweep sweep
	done
	sweeper_stop
	replay
	note_each bare
	[ "$SIZE" = large ] || return 0
	timed ibnetdiscover 0 ib ibnetdiscover
	# It exits with 1 if it finds any count.
	timed ibqueryerrors '[01]' ib ibqueryerrors --counters
}
