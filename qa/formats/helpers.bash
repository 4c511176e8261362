# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The fabric and the commands from which the frozen samples were made.

# shellcheck source=qa/tools/helpers.bash
. "$(dirname "${BASH_SOURCE[0]}")/../tools/helpers.bash"

# Ten links, of which one is down, one has errors, one is slow and one is congested.
start_sick() {
	PMCD_NAME=collector start --cable host4:1 leaf1:2 1xHDR
	sim 'Unlink "leaf1"[5]'
	keep_rising leaf0:3 SymbolErrorCounter 2
	keep_rising spine0:1 PortXmitWait 50000000
	keep_rising leaf0:4 x.PortXmitData 100000000
	becomes port.link.lost leaf1:5 1
}

# report COMMAND OPTION...: its JSON. health exits with 1, since links are sick.
report() {
	local status=0

	case $1 in
	health) pcp-infiniband "$@" --json || status=$? && same "$status" 1 'the status of health' ;;
	port) pcp-infiniband port leaf0:3 "${@:2}" --json ;;
	*) pcp-infiniband "$@" --json ;;
	esac
}
