# SPDX-License-Identifier: GPL-2.0-or-later
# Taking the place of PCP's own agent.

load helpers
bats_require_minimum_version 1.5.0

setup() { lab_init; }
teardown() { lab_end; }

@test "all 137 descriptors are the frozen ones" {
	local guid=U64

	[ "$GUID_STRINGS" = 0 ] || guid=STRING
	agent_start
	sed "/^#/d; s/ GUID / $guid /" "$ROOT/qa/formats/descriptors" | sort >"$LAB/frozen"
	same "$(wc -l <"$LAB/frozen")" 137
	descriptors | grep -E ' 91\.[0-4]\.' | sort | diff "$LAB/frozen" -
}

# pcp_agent_start: Debian's pcp-pmda-infiniband, as qa/lab/setup has unpacked it.
pcp_agent_start() {
	local program

	program=$(find "$TOOLS/pcp-pmda-infiniband" -name pmdaib -type f)
	[ -x "$program" ] || skip "PCP's own agent is not in $TOOLS"
	AGENT=$program AGENT_PMNS=${program%/*}/pmns agent_start
}

ids() { pminfo -f infiniband.{hca.type,port.lid} | grep -o 'inst \[.*\]' | sort; }

# record ARCHIVE
record() {
	echo 'log mandatory on 100 msec { infiniband }' >"$LAB/logger.conf"
	pmlogger -c "$LAB/logger.conf" -l "$LAB/logger.log" -s 2 "$LAB/$1" 3>&-
}

@test "instance ids carry over from PCP's agent, and its archive merges with ours" {
	local before

	[ "$GUID_STRINGS" = "$(default_guid_strings)" ] || skip "this build's GUID type is not that of the installed PCP"
	fabric 1 1 4
	inject leaf0:3 SymbolErrorCounter=20
	configure "$(listed leaf0:4 host2:1 leaf0:3)"
	pcp_agent_start
	becomes port.total.errors.symbol leaf0:3 20
	record theirs
	before=$(ids)
	pmcd_stop
	sim_free_slots

	inject leaf0:3 SymbolErrorCounter=25
	configure "$(listed leaf0:3 leaf0:4 host2:1)"
	agent_start
	becomes port.total.errors.symbol leaf0:3 25
	same "$(ids)" "$before"
	record ours

	run ! pmlogextract "$LAB/theirs" "$LAB/ours" "$LAB/refused"
	pmlogrewrite -c "$ROOT/share/pmlogrewrite" -i "$LAB/theirs"
	pmlogextract "$LAB/theirs" "$LAB/ours" "$LAB/both"
	same "$(pmdumplog "$LAB/both" infiniband.port.total.errors.symbol | sed -n 's/.*"leaf0:3"\] value //p' | uniq | paste -sd ' ')" '20 25'
}
