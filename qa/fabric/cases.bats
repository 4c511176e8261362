#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Counter and fabric events that monitors tend to get wrong. Each test has a fabric of its own.

load helpers

# Two switch ports: one that faces host2, and one with no cable, whose traffic counters stand still.
EDGE=leaf0:3
EMPTY=leaf0:8

setup() {
	lab_init
	fabric 2 1 6 --spare 1
}

teardown() { lab_end; }

@test "a 4x HDR link has rate 200 at both ends" {
	watch_ports leaf0:1
	has port.rate ibsim0:1 200
	has port.rate leaf0:1 200
}

@test "an unplugged switch port is Down and Polling, and keeps its last peer" {
	watch_ports "$EDGE"
	becomes port.peer.guid "$EDGE" "$(guid_of host2:1)"
	has port.state "$EDGE" Active

	sim 'Unlink "leaf0"[3]'
	same "$(portinfo "$EDGE" PhysLinkState)" Polling
	becomes port.state "$EDGE" Down
	has port.phystate "$EDGE" Polling
	has port.rate "$EDGE" 0
	has port.reachable "$EDGE" 1
	has port.peer.guid "$EDGE" "$(guid_of host2:1)"
	has port.peer.number "$EDGE" 1
}

@test "a pegged 32-bit XmitData is neither used nor reset where there is a 64-bit one" {
	inject "$EMPTY" PortXmitData=4294967295 x.PortXmitData=5000000000000
	watch_ports "$EMPTY"
	has port.out.bytes "$EMPTY" 20000000000000
	has port.counters.resets "$EMPTY" 0

	# Nor does the reset of another counter take it along.
	inject "$EMPTY" SymbolErrorCounter=40000
	becomes port.counters.resets "$EMPTY" 1
	hardware_has "$EMPTY" PortXmitData 4294967295
	hardware_has "$EMPTY" x.PortXmitData 5000000000000
	has port.out.bytes "$EMPTY" 20000000000000
}

@test "40,000 symbol errors between fetches are counted, then reset; later ones add to them" {
	watch_ports "$EDGE"
	has port.total.errors.symbol "$EDGE" 0
	inject "$EDGE" SymbolErrorCounter=40000
	becomes port.total.errors.symbol "$EDGE" 40000
	becomes port.counters.resets "$EDGE" 1
	hardware_has "$EDGE" SymbolErrorCounter 0

	inject "$EDGE" SymbolErrorCounter=25
	becomes port.total.errors.symbol "$EDGE" 40025
	has port.counters.foreign_resets "$EDGE" 0
}

@test "a counter is reset in time while nobody fetches" {
	SETTINGS='interval 1s' watch_ports "$EDGE"
	for _ in 1 2; do
		inject "$EDGE" SymbolErrorCounter=40000
		eventually hardware_has "$EDGE" SymbolErrorCounter 0
	done
	has port.total.errors.symbol "$EDGE" 80000
}

@test "a counter above its mark at start is counted, then reset" {
	inject "$EDGE" PortRcvErrors=50000
	watch_ports "$EDGE"
	has port.in.errors.local "$EDGE" 50000
	becomes port.counters.resets "$EDGE" 1
	hardware_has "$EDGE" PortRcvErrors 0
	has port.in.errors.local "$EDGE" 50000
}

@test "a 4-bit counter at 15 counts 15 and one saturation" {
	watch_ports "$EDGE"
	has port.counters.saturations "$EDGE" 0
	inject "$EDGE" LocalLinkIntegrityErrors=15
	becomes port.total.errors.integrity "$EDGE" 15
	eventually hardware_has "$EDGE" LocalLinkIntegrityErrors 0
	has port.counters.saturations "$EDGE" 1
	has port.total.errors.integrity "$EDGE" 15
}

@test "under \"reset never\" a pegged counter stays, and shows as saturated" {
	SETTINGS='reset never' watch_ports "$EDGE"
	inject "$EDGE" LocalLinkIntegrityErrors=15 SymbolErrorCounter=65535
	becomes port.counters.saturated "$EDGE" 2
	has port.counters.saturations "$EDGE" 2
	has port.counters.resets "$EDGE" 0
	hardware_has "$EDGE" SymbolErrorCounter 65535
}

@test "1,100 errors, a clear by another tool and 300 more make 1,400" {
	watch_ports "$EDGE"
	inject "$EDGE" SymbolErrorCounter=1100
	becomes port.total.errors.symbol "$EDGE" 1100
	has port.counters.foreign_resets "$EDGE" 0

	ib perfquery -R -G "$(guid_of "$EDGE")" 3
	hardware_has "$EDGE" SymbolErrorCounter 0
	inject "$EDGE" SymbolErrorCounter=300
	becomes port.total.errors.symbol "$EDGE" 1400
	has port.counters.foreign_resets "$EDGE" 1
	has port.counters.resets "$EDGE" 0
}

swap_lids() {
	sm_stop
	sed -i "s/^$1/first/; s/^$2/$1/; s/^first/$2/" "$LAB/guid2lid"
	sm_start
}

@test "two hosts that swap LIDs keep their own counters" {
	local lid3 lid4

	inject host3:1 SymbolErrorCounter=30 PortRcvErrors=3000
	inject host4:1 SymbolErrorCounter=4000 PortRcvErrors=40
	watch_ports host3:1 host4:1
	has port.total.errors.symbol host3:1 30
	has port.total.errors.symbol host4:1 4000
	lid3=$(portinfo host3:1 Lid) lid4=$(portinfo host4:1 Lid)

	wait_for grep -qs "^$(guid_of host4:1)" "$LAB/guid2lid"
	swap_lids "$(guid_of host3:1)" "$(guid_of host4:1)"
	same "$(portinfo host3:1 Lid)" "$lid4"
	inject host3:1 SymbolErrorCounter=31
	inject host4:1 SymbolErrorCounter=4001
	becomes port.total.errors.symbol host3:1 31
	becomes port.total.errors.symbol host4:1 4001
	has port.lid host3:1 "$lid4"
	has port.lid host4:1 "$lid3"
	has port.in.errors.local host3:1 3000
	has port.in.errors.local host4:1 40
	has port.counters.foreign_resets host3:1 0
	has port.counters.foreign_resets host4:1 0
	hardware_has host3:1 PortRcvErrors 3000
	hardware_has host4:1 SymbolErrorCounter 4001
}

@test "port.switch of a remote host is the switch port that it is cabled to" {
	local before got

	inject leaf0:1 x.PortXmitData=1000000000
	inject leaf1:3 x.PortXmitData=9000000000
	watch_ports host8:1
	before=$(hardware leaf1:3 x.PortXmitData)
	becomes port.peer.guid host8:1 "$(guid_of leaf1:3)"
	has port.peer.number host8:1 3
	got=$(value port.switch.in.bytes host8:1)
	between $((4 * before)) "$got" $((4 * $(hardware leaf1:3 x.PortXmitData)))
}

@test "six silent ports are unreachable, and the others go on answering" {
	local port agent silent=(host{6..11}:1)

	watch_ports "${silent[@]}" host3:1 "$EDGE"
	agent=$(agent_pid)
	for port in "${silent[@]}"; do
		sim "Error \"${port%:*}\"[1] 100"
	done
	inject "$EDGE" SymbolErrorCounter=7
	for port in "${silent[@]}"; do
		becomes port.reachable "$port" 0
		has_none port.total.errors.symbol "$port"
	done
	has_instances port.in.bytes host3:1 ibsim0:1 "$EDGE"
	becomes port.total.errors.symbol "$EDGE" 7
	same "$(agent_pid)" "$agent"

	sim 'Error "host6"[1] 0'
	becomes port.reachable host6:1 1
}

# A MAD that ibsim drops comes back at once as a timeout. Only a stopped ibsim is truly silent.
@test "pmcd keeps the agent while the whole fabric is silent" {
	local agent

	SETTINGS='timeout 200' watch_ports host{6..11}:1
	agent=$(agent_pid)
	kill -STOP "$(pid_of ibsim)"
	becomes port.reachable host6:1 0
	has_none port.in.bytes host6:1
	kill -CONT "$(pid_of ibsim)"
	becomes port.reachable host6:1 1
	same "$(agent_pid)" "$agent"
}
