# SPDX-License-Identifier: GPL-2.0-or-later
# One cause is one finding, and a fabric that is as it was meant to be raises none.

load helpers
bats_require_minimum_version 1.5.0

teardown() { lab_end; }

# stays_sound: for longer than the judge waits before it counts a drop.
stays_sound() {
	eventually finds 0
	rounds 8
	finds 0
}

# timeline [NAME]: the kind and the cause of each event.
timeline() { pcp-infiniband events --json "$@" | json '", ".join(e["kind"] + " " + e["cause"] for e in r["events"])'; }

@test "a dead leaf is one finding, which names its hosts, and its return is no flapping" {
	local host

	start_sound
	sim 'Unlink "leaf1"'
	eventually finds 1 'switch_down leaf1'
	says host3
	says '5 of 10 links sick, 1 critical'
	same "$(pcp-infiniband --json | json 'sorted(e for s in r["sick"] for e in (s["port"], s["peer"]) if "leaf1" in e)')" \
		"['leaf1:1', 'leaf1:2', 'leaf1:3', 'leaf1:4', 'leaf1:5']"
	# An adapter counts the loss of its link, but ibsim does not do that by itself.
	for host in host3 host4 host5; do
		inject $host:1 LinkDownedCounter=1
	done
	sim 'ReLink "leaf1"'
	stays_sound
	same "$(timeline)" 'began switch_down, ended switch_down'
	same "$(timeline leaf1:2)" 'began switch_down, ended switch_down'
}

@test "a host of three adapters that is off is one finding, each time, and no cable is blamed" {
	local round

	PORTS=24 start_sound --cable host6:1 leaf0:6 4xHDR --describe host6 'host4 mlx5_1' \
		--cable host7:1 leaf1:6 4xHDR --describe host7 'host4 mlx5_2'
	for round in 1 2; do
		sim 'Unlink "host4"' 'Unlink "host6"' 'Unlink "host7"'
		eventually finds 1 'host_down host4'
		same "$(pcp-infiniband --json | json 'len(r["sick"]), r["findings"][0]["episodes"]')" "(3, $round)"
		sim 'ReLink "host4"' 'ReLink "host6"' 'ReLink "host7"'
		eventually finds 0
	done
	stays_sound
	same "$(timeline host4)" 'began host_down, ended host_down, began host_down, ended host_down'
}

@test "one outage is no flapping, and events says how long it was" {
	local before

	start_sound
	before=$EPOCHSECONDS
	sim 'Unlink "leaf1"[5]'
	eventually finds 1 'down leaf1:5 spine1:2'
	rounds 4
	sim 'ReLink "leaf1"[5]'
	eventually finds 0
	between 2 "$(pcp-infiniband events | sed -n 's/.*was down for \([0-9]*\) s.*/\1/p')" $((EPOCHSECONDS - before + 1))
	stays_sound
}

@test "a host that is excluded may be off, and health agrees with the subnet's counts" {
	lab_init
	fabric 2 2 3
	discover 'interval 500ms' 'exclude host4*'
	eventually finds 0
	sim 'Unlink "host4"'
	becomes port.link.up leaf1:2 0
	stays_sound
	has subnet.links_down ibsim0:1 0
}

@test "the odd slow link is degraded until expect accepts it" {
	start --cable host4:1 leaf1:2 1xHDR
	eventually finds 1 'degraded host4_mlx5_0:1 leaf1:2'
	echo 'expect host4 50' >>"$CONFIG"
	eventually finds 0
}

@test "links that are limited alike are sound" {
	start_sound --cable host2:1 leaf0:3 4xEDR --cable host4:1 leaf1:2 4xEDR
	same "$(portinfo host4:1 LinkSpeedExtActive)" '25.78125 Gbps'
	stays_sound
}

@test "counters that stopped long ago, and blame no cable, are notes on one line" {
	local port

	lab_init
	fabric 2 2 3
	for port in leaf0:1 leaf0:2 leaf0:3 leaf1:1; do
		inject $port VL15Dropped=65535
	done
	discover 'interval 500ms'
	eventually has health.notes '' 4
	eventually pcp-infiniband
	run -0 pcp-infiniband
	[[ ${#lines[@]} == 2 && ${lines[0]} == '10 links healthy'* && ${lines[1]} == 'note '*saturated*'and 2 more'* ]]
	same "$(pcp-infiniband --notes | grep -c '^note ')" 4
	says VL15Dropped --notes
}

@test "managed switches go by their short names, and every report fits 120 columns" {
	local command

	start_sound --describe leaf1 'MF0;row9-leaf02:MQM9701/U1' --describe spine0 'MF0;row9-spine01:MQM9701/U1' \
		--describe spine1 'MF0;row9-spine02:MQM9701/U1'
	inject leaf1:4 PortRcvErrors=25
	sim 'Unlink "leaf1"[5]'
	eventually says '2 of 10 links sick'
	eventually says row9-leaf02:4 worst --since 1h
	for command in health events worst 'worst --since 1h' 'events row9-leaf02' 'events row9-leaf02:5'; do
		# shellcheck disable=SC2086 # several words
		says row9-leaf02: $command && fits $command && run pcp-infiniband $command || return
		[[ $output != *MQM9701* ]] || fail "$output"
	done
	run -0 pcp-infiniband ack row9-leaf02
	eventually pcp-infiniband
}
