# SPDX-License-Identifier: GPL-2.0-or-later
# Sick links, change and names on a discovered fabric.

load helpers

setup() { lab_init; }
teardown() { lab_end; }

# start [TOPOLOGY-OPTION...]: three leaves of three hosts, and two spines. $SETTINGS adds lines.
start() {
	fabric 3 2 3 --spare 1 "$@"
	discover 'interval 500ms' "${SETTINGS:-}"
}

@test "a 1x SDR link among 4x HDR is the only degraded one" {
	start --cable host4:1 leaf1:2 1xSDR
	only port.link.degraded 1 host4_mlx5_0:1 leaf1:2
	has_count port.link.degraded 30
	has port.link.bandwidth leaf1:2 250000000
	has subnet.links_degraded ibsim0:1 1
}

# limit_hosts RATE HOST...: starts with these limited by their Enabled masks, as ibsim does it.
limit_hosts() {
	local host cables=()

	for host in "${@:2}"; do
		cables+=(--cable "host$host:1" "leaf$((host / 3)):$((host % 3 + 1))" "$1")
	done
	start "${cables[@]}"
}

says() { contains "$(pcp-infiniband)" "$1"; }

# all_sound LINKS
all_sound() {
	eventually has_count port.link.degraded $((2 * $1))
	only port.link.degraded 1
	has subnet.links_degraded ibsim0:1 0
	eventually says "$1 links healthy"
}

@test "a fabric that runs at all that is enabled is sound, though its ports support more" {
	start --rate 4xEDR
	contains "$(portinfo leaf1:2 LinkSpeedExtSupported)" 53.125
	same "$(portinfo leaf1:2 LinkSpeedExtEnabled)" '14.0625 Gbps or 25.78125 Gbps'
	all_sound 15
	has port.link.expected leaf1:2 12500000000
}

@test "three of nine host links limited to EDR are sound" {
	limit_hosts 4xEDR 2 4 8
	same "$(portinfo host4:1 LinkSpeedExtActive)" '25.78125 Gbps'
	all_sound 15
	has port.link.expected leaf1:2 12500000000
	has port.link.expected leaf1:3 25000000000
}

@test "three of nine host links limited to 2x are sound" {
	limit_hosts 2xHDR 2 4 8
	same "$(portinfo host4:1 LinkWidthActive)" 2X
	all_sound 15
}

@test "two of nine host links limited to EDR are less than a quarter, and degraded" {
	limit_hosts 4xEDR 4 8
	only port.link.degraded 1 host4_mlx5_0:1 host8_mlx5_0:1 leaf1:2 leaf2:3
}

@test "one of six host links limited to 1x is degraded, as the odd one out" {
	fabric 2 2 3 --cable host4:1 leaf1:2 1xHDR
	discover 'interval 500ms'
	same "$(portinfo host4:1 LinkWidthEnabled) $(portinfo leaf1:2 LinkWidthEnabled)" '1X 1X'
	only port.link.degraded 1 host4_mlx5_0:1 leaf1:2
	has port.link.expected leaf1:2 25000000000
	eventually says '1 of 10 links sick'
}

@test "a pulled cable is down at both ends after one round, and recovers" {
	start
	sim 'Unlink "leaf1"[2]' 'Unlink "leaf2"[4]'
	rounds 1
	only port.link.up 0 host4_mlx5_0:1 leaf1:2 leaf2:4 spine0:3
	only port.link.lost 1 host4_mlx5_0:1 leaf1:2 leaf2:4 spine0:3
	has port.peer.instance leaf1:2 host4_mlx5_0:1
	has subnet.links_down ibsim0:1 2
	has subnet.links ibsim0:1 13

	sim 'ReLink "leaf1"[2]' 'ReLink "leaf2"[4]'
	eventually only port.link.up 0
	becomes port.reachable host4_mlx5_0:1 1
	has port.link.changes leaf1:2 2
	has subnet.links_down ibsim0:1 0
}

@test "a moved cable changes its peers, and their labels" {
	start
	sim 'Unlink "leaf1"[2]' 'Link "leaf2"[6] "host4"[1]'
	becomes port.peer.instance host4_mlx5_0:1 leaf2:6
	becomes port.peer.guid leaf2:6 "$(guid_of host4:1)"
	contains "$(pminfo -l infiniband.port.number | grep -F '"host4_mlx5_0:1"')" '"peer_node":"leaf2","peer_port":6'
	contains "$(pminfo -l infiniband.port.number | grep -F '"host4_mlx5_0:1"')" '"host":"host4"'
	becomes port.link.up leaf1:2 0
	has port.peer.node_name leaf1:2 'host4 mlx5_0'
	eventually only port.link.lost 1
}

@test "injected wait and errors appear on the right port, and zeros on the others" {
	start
	inject leaf2:5 PortXmitWait=123456
	inject host7:1 SymbolErrorCounter=77
	eventually only port.out.wait 123456 leaf2:5
	eventually only port.total.errors.symbol 77 host7_mlx5_0:1
	same "$(those port.out.wait 0 | wc -w) $(those port.total.errors.symbol 0 | wc -w)" '29 29'
}

@test "a lost leaf costs no other port a value, and its ports stay until it retires" {
	local round

	start
	eventually has_count port.in.bytes 30
	sim 'Unlink "leaf2"'
	eventually has_count port.in.bytes 22
	for round in 1 2 3 4 5; do
		inject leaf1:1 SymbolErrorCounter="$round"
		rounds 0
		has_count port.in.bytes 22
		becomes port.total.errors.symbol leaf1:1 "$round"
	done
	has_count port.number 30
	becomes subnet.unreachable ibsim0:1 4
	has port.link.lost spine0:3 1

	echo 'retire 1s' >>"$CONFIG"
	eventually has_count port.number 22
	has port.link.up spine0:3 0
	has port.link.lost spine0:3 0
	sim 'ReLink "leaf2"'
	eventually has_count port.number 30
}

@test "a cable that is out at a restart is still shown, with both its ends" {
	start
	eventually has_count port.in.bytes 30
	pmcd_stop
	sim 'Unlink "leaf1"[2]'
	discover 'interval 500ms'
	eventually only port.link.lost 1 host4_mlx5_0:1 leaf1:2
}

@test "discovered ports are reset only under \"reset all\"" {
	start
	inject leaf1:2 SymbolErrorCounter=65535
	eventually only port.counters.saturated 1 leaf1:2
	rounds 2
	hardware_has leaf1:2 SymbolErrorCounter 65535
	echo 'reset all' >>"$CONFIG"
	becomes port.counters.resets leaf1:2 1
	hardware_has leaf1:2 SymbolErrorCounter 0
	has port.total.errors.symbol leaf1:2 65535
}

@test "above fresh-limit a fetch is served from the sweep, and sends nothing" {
	local sent

	fabric 3 2 3
	inject leaf1:2 SymbolErrorCounter=5
	discover 'interval 1h' 'fresh-limit 29'
	eventually has_count port.total.errors.symbol 30
	inject leaf1:2 SymbolErrorCounter=6
	sent=$(value agent.mad.sent)
	has port.total.errors.symbol leaf1:2 5
	has agent.mad.sent '' "$sent"
	wait_for fresh_value_is 6
}

fresh_value_is() { pmval -r -s 1 -i '"leaf1:2"' infiniband.port.total.errors.symbol | grep -qE "^ +$1 *$"; }

@test "a port that is also local or listed appears once, under that name" {
	fabric 1 1 2
	discover local "uplink $(guid_of leaf0:3) 3 via ibsim0:1" "spine0:1 $(guid_of host1:1) 1 via ibsim0:1"
	has_instances port.number ibsim0:1 leaf0:1 leaf0:2 spine0-0002c90300900000:1 spine0:1 uplink
	has port.peer.instance leaf0:1 ibsim0:1
}

@test "node-name-map, names and exclude" {
	fabric 1 1 2
	echo "$(guid_of leaf0:0) \"rack 7/top\"" >"$LAB/map"
	discover "node-name-map $LAB/map" 'exclude spine*' 'exclude *:3'
	has_instances port.number host0_mlx5_0:1 host1_mlx5_0:1 rack_7_top:1 rack_7_top:2
	has port.node_name rack_7_top:1 'rack 7/top'
	has port.node_desc rack_7_top:1 leaf0
	echo "$(guid_of leaf0:0) \"other\"" >"$LAB/map"
	becomes port.number other:2 2
	configure discover 'names guid'
	becomes port.node_name "$(guid_of leaf0:0):3" leaf0
	configure local
	eventually has_instances port.number ibsim0:1
}

@test "hundreds of nodes with one description are distinct instances" {
	fabric 10 1 30 --describe host 'compute HCA-1' --describe spine 'Quantum Mellanox Technologies'
	discover
	same "$(instances port.number | tr ' ' '\n' | grep -c '^compute_HCA-1-0002c9.*:1$')" 300
	has port.number Quantum_Mellanox_Technologies-0002c90300900000:10 10
}

@test "a 2x link counts 4 bytes for each word" {
	local words

	start --cable host4:1 leaf1:2 2xHDR
	sim 'Error "host4"[1] 100'
	has port.linkwidth leaf1:2 2
	words=$(hardware leaf1:2 x.PortRcvData)
	becomes port.in.bytes leaf1:2 $((4 * words))
	inject leaf1:2 x.PortRcvData=$((words + 1000))
	becomes port.in.bytes leaf1:2 $((4 * words + 4000))
}

# OpenSM would crash on an optional attribute sent to its own node, host1.
@test "collect adds error causes and wait by lane" {
	fabric 1 1 3
	inject leaf0:3 PortRcvErrorDetails.PortLocalPhysicalErrors=11 PortRcvErrorDetails.PortLoopingErrors=12 \
		PortXmitDiscardDetails.PortInactiveDiscards=13 PortXmitDiscardDetails.PortSwHOQLifetimeLimitDiscards=14 \
		PortVLXmitWaitCounters.PortVLXmitWaitCounters3=15
	discover 'collect detail vl' 'exclude host1_*'
	becomes port.in.errors.detail.local_physical leaf0:3 11
	has port.in.errors.detail.looping leaf0:3 12
	has port.in.errors.detail.malformed leaf0:3 0
	has port.out.errors.detail.inactive leaf0:3 13
	has port.out.errors.detail.hoq_lifetime leaf0:3 14
	only port.vl.wait 15 leaf0:3::vl3
}
