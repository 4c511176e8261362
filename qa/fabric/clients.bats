#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The agent as PCP's tools and its own command line show it.

load helpers
bats_require_minimum_version 1.5.0

# It has no cable, so no query moves its traffic counters.
QUIET=leaf0:6

setup() {
	lab_init
	fabric 1 1 4 --spare 1
}

teardown() { lab_end; }

# pmcd knows who is storing only on its Unix socket.
store() { pmstore -h "unix:$PMCD_SOCKET" -i "$2" -- "infiniband.$1" "$3"; }

@test "pminfo fetches the whole namespace, and shows descriptors and labels" {
	watch_ports "$QUIET"
	run -0 pminfo -f infiniband
	[[ $output != *Error:* && $output != *pmLookupDesc* ]]
	run -0 pminfo -dm infiniband.port.in.bytes
	contains "$output" 'PMID: 91.1.0'
	contains "$output" 'Data Type: 64-bit int  InDom: 91.1 '
	contains "$output" 'Semantics: counter  Units: byte'
	run -0 pminfo -l infiniband.port.in.bytes
	contains "$(grep -F "\"$QUIET\"]" <<<"$output")" "\"guid\":\"$(guid_of "$QUIET")\""
}

pmval_samples() { awk '$1 ~ /^[0-9.e+]+$/ && NF == 1 { print $1 }' "$LAB/pmval.out"; }
pmval_has() { pmval_samples | awk "$1 { found = 1 } END { exit !found }"; }

@test "pmval shows a rate: 0 when idle, and above 0 for a burst" {
	watch_ports "$QUIET"
	spawn pmval stdbuf -oL pmval -t 0.2 -f 3 -w 20 -i "\"$QUIET\"" infiniband.port.out.bytes
	wait_for pmval_has 1
	grep -q '^units: *byte (converting to byte / sec)' "$LAB/pmval.out"
	same "$(pmval_samples | sort -u)" 0.000
	inject "$QUIET" x.PortXmitData=1000000000
	# shellcheck disable=SC2016 # awk's
	wait_for pmval_has '$1 > 0 { burst = 1 } burst && $1 == 0'
}

# record ARCHIVE: one sample of every metric.
record() {
	echo 'log mandatory on 100 msec { infiniband }' >"$LAB/logger.conf"
	pmlogger -c "$LAB/logger.conf" -l "$LAB/logger.log" -s 1 "$LAB/$1" 3>&-
}

@test "pmlogger records every metric, and the archives replay them" {
	local words

	words=$(hardware "$QUIET" x.PortXmitData)
	inject "$QUIET" SymbolErrorCounter=11
	watch_ports "$QUIET"
	record first
	inject "$QUIET" SymbolErrorCounter=18 x.PortXmitData=$((words + 250000))
	becomes port.total.errors.symbol "$QUIET" 18
	record second
	same "$(pminfo -a "$LAB/first" infiniband | sort)" "$(pminfo infiniband | sort)"
	pmcd_stop

	pmlogextract "$LAB/first" "$LAB/second" "$LAB/both"
	pmlogcheck "$LAB/first"
	contains "$(values port.total.errors.symbol -a "$LAB/first")" "$QUIET"$'\t11'
	contains "$(values port.state -a "$LAB/first")" $'ibsim0:1\tActive'
	same "$(pmdumplog "$LAB/both" infiniband.port.out.bytes | sed -n "s/.*\"$QUIET\"\\] value //p" | uniq | paste -sd ' ')" \
		"$((4 * words)) $((4 * words + 1000000))"
}

@test "pmval's rate from an archive is the injected bytes over the time between samples" {
	local words

	words=$(hardware "$QUIET" x.PortXmitData)
	watch_ports "$QUIET"
	echo 'log mandatory on 200 msec { infiniband.port.out.bytes }' >"$LAB/logger.conf"
	spawn logger pmlogger -c logger.conf -l logger.log archive
	wait_for logged $((4 * words)) 3
	inject "$QUIET" x.PortXmitData=$((words + 250000))
	wait_for logged $((4 * words + 1000000)) 3
	stop logger

	# However the samples fall, rate times step adds up to the bytes.
	pmval -a "$LAB/archive" -t 0.05 -f 3 -w 20 -i "\"$QUIET\"" infiniband.port.out.bytes >"$LAB/rates"
	between 999990 "$(awk '/^[0-9][0-9]:/ { sum += $2 * 0.05 } END { printf "%d", sum }' "$LAB/rates")" 1000010
}

# logged VALUE TIMES
logged() {
	(($(pmdumplog "$LAB/archive" infiniband.port.out.bytes 2>/dev/null | grep -c "\"$QUIET\"\\] value $1\$") >= $2))
}

@test "pmstore sets the timeout of one port" {
	SETTINGS='timeout 700' watch_ports "$QUIET"
	store control.query_timeout "$QUIET" 250
	has control.query_timeout "$QUIET" 250
	has control.query_timeout ibsim0:1 700
}

@test "pmstore lowers a mark, and the counter is then reset at it" {
	SETTINGS='hiwat ERR_SYM 5000' watch_ports "$QUIET"
	has control.hiwat ERR_SYM 5000
	inject "$QUIET" SymbolErrorCounter=200
	becomes port.total.errors.symbol "$QUIET" 200
	hardware_has "$QUIET" SymbolErrorCounter 200

	store control.hiwat ERR_SYM 100
	has control.hiwat ERR_SYM 100
	becomes port.counters.resets "$QUIET" 1
	hardware_has "$QUIET" SymbolErrorCounter 0
	has port.total.errors.symbol "$QUIET" 200
}

# refused METRIC INSTANCE VALUE CAUSE
refused() {
	contains "$(store "$1" "$2" "$3" 2>&1)" "$4"
}

@test "pmstore of a bad value or instance is refused, and changes nothing" {
	local before bad

	watch_ports "$QUIET"
	before=$(pminfo -f infiniband.control)
	for bad in -1 0 2147483647; do
		refused control.query_timeout "$QUIET" "$bad" 'Bad input to pmstore'
	done
	refused control.hiwat ERR_SYM 0 'Bad input to pmstore'
	refused control.hiwat ERR_SYM 65535 'Bad input to pmstore'
	refused control.hiwat ERR_SYM,ERR_LOCALINTEG 100 'Bad input to pmstore'
	refused control.hiwat NO_SUCH 5 'nknown'
	refused port.lid "$QUIET" 5 'No permission'
	same "$(pminfo -f infiniband.control)" "$before"
}

@test "pmstore by a client that pmcd cannot identify needs \"store any\"" {
	SETTINGS='timeout 700' watch_ports
	run pmstore -h "127.0.0.1:$PMCD_PORT" infiniband.control.query_timeout 250
	contains "$output" 'No permission'
	has control.query_timeout ibsim0:1 700
	pmcd_stop

	SETTINGS='store any' watch_ports
	pmstore -h "127.0.0.1:$PMCD_PORT" infiniband.control.query_timeout 250
	has control.query_timeout ibsim0:1 250
}

@test "with no config the local ports are monitored" {
	inject host0:1 SymbolErrorCounter=12
	agent_start
	becomes port.total.errors.symbol ibsim0:1 12
	has_instances port.state ibsim0:1
	[ ! -e "$CONFIG" ]
}

@test "-c names the config" {
	configure local
	printf '# A comment.\nuplink %s 5 via ibsim0:1 # Another.\n' "$(guid_of leaf0:5)" >"$LAB/other"
	inject leaf0:5 SymbolErrorCounter=13
	agent_start -c "$LAB/other"
	becomes port.total.errors.symbol uplink 13
	has_instances port.state uplink
	has agent.config_errors '' 0
}

@test "-c with a missing file is an error that names it" {
	run -1 env -C "$LAB" pmdaib -c "$LAB/missing" </dev/null
	contains "$output" "$LAB/missing: No such file"
}

@test "-w writes a config of the local ports, which the agent then serves" {
	ib pmdaib -w
	same "$(grep -v '^#' "$CONFIG")" "ibsim0:1 $(ib ibstat -p) 1 via ibsim0:1"
	inject host0:1 SymbolErrorCounter=14
	agent_start
	becomes port.total.errors.symbol ibsim0:1 14
}

@test "-w neither overwrites, nor crashes on a missing folder" {
	configure '# Mine.'
	run -1 ib pmdaib -w
	same "$(<"$CONFIG")" '# Mine.'
	run -1 ib pmdaib -w -c "$LAB/missing/config"
	contains "$(<"$LAB/tools.out")" 'never overwrites'
	contains "$(<"$LAB/tools.out")" "$LAB/missing/config: No such file"
}

@test "an executable config is run, and its output read" {
	configure '#!/bin/sh' "for port in 3 4; do echo \"edge\$port $(guid_of leaf0:0) \$port via ibsim0:1\"; done"
	chmod 755 "$CONFIG"
	inject leaf0:4 SymbolErrorCounter=15
	agent_start
	becomes port.total.errors.symbol edge4 15
	eventually has_instances port.state edge3 edge4
}
