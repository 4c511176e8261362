# SPDX-License-Identifier: GPL-2.0-or-later
# The installed agent on the kernel's ib_umad. The tests share one agent, and build on each other.

load helpers

HOST=host3:1
EDGE=leaf1:2
UNLISTED=leaf1:3

# reconfigure LINE...: the local and the listed ports, and these lines.
reconfigure() {
	local reloads

	reloads=$(log_count reloaded)
	configure local "$(listed "$HOST" "$EDGE" | sed s/ibsim0/vhca0/)" "$@"
	eventually logs $((reloads + 1)) reloaded
}

# counts PORT INSTANCE TOTAL: symbol errors that are injected now reach the instance.
counts() {
	inject "$1" SymbolErrorCounter="$3"
	becomes port.total.errors.symbol "$2" "$3"
}

has_reached() { between "$3" "$(value "$1" "$2")" 1e18 "$1[$2]"; }

# The log from that line on. A guest on a busy machine may make any firmware look slow.
log_from() { tail -n "+$1" "$AGENT_LOG" | sed -E '/firmware/d; s/^\[[^]]*\] [^ ]* [A-Za-z]*: //'; }
next_line() { echo $(($(wc -l <"$AGENT_LOG") + 1)); }

setup_file() {
	vhca_fabric 2 2 3
	plug host0 vhca0
	install_agent local
}

# Shown if the test fails.
teardown() { tail -n 20 "$AGENT_LOG"; }

@test "with nothing preloaded, and not as root, the agent reads its own port through ib_umad" {
	local agent

	counts host0:1 vhca0:1 3
	agent=$(agent_pid)
	contains "$(ls -l "/proc/$agent/fd")" /dev/infiniband/umad0
	same "$(grep -c umad2sim "/proc/$agent/maps")" 0
	same "$(ps -o user= -p "$agent")" pcp
	same "$(perfquery | field SymbolErrorCounter)" 3
	becomes port.lid vhca0:1 "$(portinfo host0:1 Lid)"
	eventually has_reached port.mad.replies vhca0:1 1
}

@test "listed ports are found through the SA, and agree with perfquery" {
	local before

	reconfigure 'interval 2s'
	inject "$HOST" x.PortXmitData=5000000000000
	before=$(hardware "$HOST" x.PortXmitData)
	eventually has_reached port.out.bytes "$HOST" $((4 * before))
	between $((4 * before)) "$(value port.out.bytes "$HOST")" $((4 * $(hardware "$HOST" x.PortXmitData)))
	has port.lid "$HOST" "$(portinfo "$HOST" Lid)"
	counts "$EDGE" "$EDGE" 7
}

@test "a counter above its mark is reset, on the local port and on a remote one" {
	inject host0:1 PortRcvErrors=40000
	inject "$HOST" PortRcvErrors=50000
	eventually hardware_has host0:1 PortRcvErrors 0
	eventually hardware_has "$HOST" PortRcvErrors 0
	becomes port.in.errors.local vhca0:1 40000
	becomes port.in.errors.local "$HOST" 50000
}

@test "a silent node is unreachable, and the others go on" {
	local lid

	lid=$(portinfo "$HOST" Lid)
	relay host0 delay "$lid" -1
	becomes port.reachable "$HOST" 0
	has_none port.total.errors.symbol "$HOST"
	counts "$EDGE" "$EDGE" 8
	relay host0 delay "$lid" 0
	counts "$HOST" "$HOST" 1
}

@test "a slow reply is timed, and the kernel drops one that comes after its timeout" {
	local lid rejected timeouts

	lid=$(portinfo "$HOST" Lid)
	relay host0 delay "$lid" 500
	eventually has_reached port.mad.rtt.max "$HOST" 499000
	rejected=$(value agent.mad.rejected) timeouts=$(value port.mad.timeouts "$HOST")
	relay host0 delay "$lid" 2500
	# Each try takes a second, so by the fifth the replies to the first ones have come.
	eventually has_reached port.mad.timeouts "$HOST" $((timeouts + 5))
	has agent.mad.rejected '' "$rejected"
	relay host0 delay "$lid" 0
	counts "$HOST" "$HOST" 2
}

@test "the default P_Key moves to another index, and back" {
	relay host0 pkey 5
	wait_for grep -qx 0xffff /sys/class/infiniband/vhca0/ports/1/pkeys/5
	counts "$EDGE" "$EDGE" 9
	relay host0 pkey 0
	counts "$EDGE" "$EDGE" 10
}

# The interval is longer than the test's patience, so only the kernel's event can tell the agent.
@test "a subnet manager that moves is seen at once" {
	local changes

	becomes subnet.sm.guid vhca0:1 "$(guid_of host1:1)"
	changes=$(value subnet.sm.changes vhca0:1)
	reconfigure 'interval 600s'
	sm_stop
	sm_start host2
	becomes subnet.sm.guid vhca0:1 "$(guid_of host2:1)"
	has subnet.sm.lid vhca0:1 "$(portinfo host2:1 Lid)"
	has subnet.sm.changes vhca0:1 $((changes + 1))
	counts "$EDGE" "$EDGE" 11
}

@test "discovery finds the cables that ibnetdiscover does" {
	reconfigure discover 'interval 2s'
	their_cables >"$LAB/cables"
	same "$(wc -l <"$LAB/cables")" 20 "ibnetdiscover's linked ports"
	eventually same_cables
	counts "$UNLISTED" "$UNLISTED" 1
}

@test "an unplugged adapter costs one line of the log, and totals go on when it is back" {
	local line

	eventually has_count port.total.errors.symbol 20
	line=$(next_line)
	unplug host0
	eventually has_count port.total.errors.symbol 0
	# Long enough for every query that was on its way to use up its tries.
	sleep 6
	same "$(log_from "$line")" 'device vhca0 has gone'

	plug host0 vhca0
	counts "$UNLISTED" "$UNLISTED" 2
	becomes port.in.errors.local vhca0:1 40000
	never_dropped
}

@test "a second adapter takes over from one that is unplugged" {
	local line

	plug host5 vhca1
	counts host5:1 vhca1:1 1
	eventually has_count port.total.errors.symbol 20
	line=$(next_line)
	unplug host0
	counts "$UNLISTED" "$UNLISTED" 3
	counts "$EDGE" "$EDGE" 12
	sleep 6
	same "$(log_from "$line")" 'device vhca0 has gone'
	plug host0 vhca0
	counts host0:1 vhca0:1 4
}

is_named_hung() { tail -n "+$1" "$AGENT_LOG" | grep "vhca0:1: the adapter's firmware is hung"; }

@test "with one adapter's firmware hung, the other's port is fresh in every fetch" {
	local line errors

	line=$(next_line)
	relay host0 firmware -1
	for errors in {2..11}; do
		inject host5:1 SymbolErrorCounter="$errors"
		has port.total.errors.symbol vhca1:1 "$errors"
	done
	wait_for is_named_hung "$line"
	counts "$UNLISTED" "$UNLISTED" 4
	never_dropped
}

@test "while it is still hung the agent exits, and the next one gets the state file" {
	PATIENCE=30 pmcd_stop
	installed_pmcd_start
	becomes port.total.errors.symbol vhca1:1 11
	logs 0 'in use by another agent'
	# Only the state file knows of these errors, since the counter was reset.
	becomes port.in.errors.local "$HOST" 50000
}
