# SPDX-License-Identifier: GPL-2.0-or-later
# What an operator does about findings: ack, unack, clear and forget; worst; and a node's check.

load helpers
bats_require_minimum_version 1.5.0

teardown() { lab_end; }

acks() { same "$(pcp-infiniband ack --json | json '[(a["name"], a["note"]) for a in r["acks"]]')" "$1"; }

# notes STATUS KINDS [PLAN]: of verify.
notes() {
	run "-$1" --separate-stderr pcp-infiniband verify --json "${@:3}"
	same "$(json '[n["kind"] for n in r["notes"]]' <<<"$output")" "$2"
}

@test "an acknowledged fault is still shown, but is no alarm, by whatever name it is given" {
	local name

	start_sound
	sim 'Unlink "leaf1"[5]'
	eventually finds 1 'down leaf1:5 spine1:2'
	for name in spine1:2 leaf1 "$(guid_of leaf1:5):5" "$(portinfo spine1:0 Lid)" leaf1:5::down spine1:2::down; do
		pcp-infiniband ack "$name"
		finds 0 'down leaf1:5 spine1:2'
		pcp-infiniband unack "$name"
		finds 1 'down leaf1:5 spine1:2'
	done
	pcp-infiniband ack leaf1:5 --note $'ticket "7" <b>\e[2J é'
	acks "[('leaf1:5', 'ticket \"7\" <b>?[2J é')]"
	says 'ticket "7" <b>?[2J é' ack
	says 'ticket "7" <b>?[2J é' events -l 1
	says '1 of 10 links sick, 1 acknowledged'
	pcp-infiniband ack spine1 --for 2h
	says 'as leaf1:5 until a day after it is mended: ticket "7" <b>?[2J é'
	says "as spine1 until $(pcp-infiniband ack | sed -n 's/^spine1 .*, until //p')"
	same "$(pcp-infiniband --json | json '[(a["name"], a["until"] and round(a["until"] - a["since"]))
		for a in r["findings"][0]["acks"]]')" "[('leaf1:5', None), ('spine1', 7200)]"
	pcp-infiniband unack spine1

	pcp-infiniband ack leaf1:5 --for 1s
	eventually finds 1 'down leaf1:5 spine1:2'
	acks '[]'
}

@test "a name that matches nothing, a bad time and a long note are errors, and change nothing" {
	local command

	start_sound
	for command in ack clear events; do
		run -2 pcp-infiniband $command leaf9
		contains "$output" leaf9
	done
	run -2 pcp-infiniband ack 'leaf1 60 and more'
	run -2 pcp-infiniband unack leaf1
	contains "$output" 'is not acknowledged'
	run -2 pcp-infiniband ack leaf1 --for soon
	contains "$output" '--for takes a time'
	run -2 pcp-infiniband ack leaf1 --note "$(printf '%0201d' 0)"
	contains "$output" '200 bytes'
	run -2 pcp-infiniband ack --for 1h
	run -2 pcp-infiniband ack leaf1 -h "127.0.0.1:$PMCD_PORT"
	contains "$output" 'does not allow this user'
	run -2 pcp-infiniband clear leaf1 -a "$ROOT/qa/formats/v1.archive"
	contains "$output" 'needs a running agent'
	acks '[]'
}

@test "forget drops a host that has gone, and refuses one that has not" {
	start_sound
	sim 'Unlink "host4"'
	eventually finds 1 'host_down host4'
	run -2 pcp-infiniband forget 'HOST[3-4]' --note 'sold on'
	contains "$output" 'HOST3 has not gone'
	contains "$output" 'host4 is forgotten'
	finds 0 ''
	has_count port.number 18
	says 'gone for good: sold on' events
	pcp-infiniband verify
	[[ $(pcp-infiniband topology --format slurm) != *host4* ]]
	pmcd_stop
	discover 'interval 500ms'
	eventually says '9 links healthy'
	pcp-infiniband clear leaf1 --note 'ticket 8'
	says 'judged afresh: ticket 8' events -l 1
}

@test "a host that is meant to be down does not fail verify, and is not in Slurm's file" {
	start_sound
	sim 'Unlink "host4"'
	eventually finds 1 'host_down host4'
	run -1 pcp-infiniband verify
	contains "$(pcp-infiniband topology --format slurm)" host3,host4,host5
	echo 'expect host4 down' >>"$CONFIG"
	eventually pcp-infiniband verify
	contains "$(pcp-infiniband topology --format slurm 2>&1 | tail -n +2)" host3,host5
}

@test "an acknowledgement holds in verify as in health" {
	start_sound
	sim 'Unlink "host4"'
	eventually finds 1 'host_down host4'
	run -1 pcp-infiniband verify
	pcp-infiniband ack host4::host_down
	eventually pcp-infiniband verify
	says 'the link is down (acknowledged)' verify
}

@test "an uplink that was forgotten is not lacking" {
	start_sound
	sim 'Unlink "leaf0"[4]'
	eventually finds 1 'down leaf0:4 spine0:1'
	run -1 pcp-infiniband verify
	pcp-infiniband forget leaf0:4
	eventually pcp-infiniband verify
}

@test "verify names a link with many old drops and errors, until it is cleared" {
	lab_init
	fabric 2 2 3
	inject leaf0:3 LinkDownedCounter=40 SymbolErrorCounter=5900
	discover 'interval 500ms'
	eventually says '10 links healthy'
	ib ibnetdiscover >"$LAB/plan"
	eventually notes 0 "['worn']"
	notes 0 "['worn']" "$LAB/plan"
	says 'leaf0:3 - host2_mlx5_0:1: 40 drops and 5900 errors in its lifetime' verify
	says 'leaf0:3 - host2_mlx5_0:1: 40 drops and 5900 errors in its lifetime' verify "$LAB/plan"
	pcp-infiniband clear leaf0:3
	eventually notes 0 '[]'
	notes 0 '[]' "$LAB/plan"
}

@test "a factory's name is a note, and two nodes with one name break the pattern but not a plan" {
	start_sound --describe host4 'host5 mlx5_0' --describe host2 'MT4129 ConnectX7   Mellanox Technologies'
	ib ibnetdiscover >"$LAB/plan"
	eventually notes 0 "['name', 'name']" "$LAB/plan"
	notes 1 "['name']"
	says '1 break in' verify
	says 'host5 mlx5_0: 2 adapters have this name' verify
}

@test "clear ends a finding about errors, and new ones open it again" {
	start_sound
	inject leaf0:3 PortRcvErrors=25
	eventually finds 1 'errors host2_mlx5_0:1 leaf0:3'
	pcp-infiniband clear host2
	eventually finds 0
	inject leaf0:3 PortRcvErrors=50
	eventually finds 1 'errors host2_mlx5_0:1 leaf0:3'
}

@test "worst ranks lifetime totals, counting a drop once and the errors of both ends" {
	lab_init
	fabric 2 2 3
	inject leaf0:3 SymbolErrorCounter=500 LinkDownedCounter=2
	inject host2:1 PortRcvErrors=7 LinkDownedCounter=2
	inject leaf1:4 LinkDownedCounter=9
	inject leaf1:1 SymbolErrorCounter=900
	discover 'interval 500ms'
	eventually finds 0
	same "$(pcp-infiniband worst --json | json '[(l["port"], l["peer"], l["drops"], l["errors"], l["last"]) for l in r["links"]]')" \
		"[('leaf1:4', 'spine0:2', 9, 0, None), ('host2_mlx5_0:1', 'leaf0:3', 2, 507, None), ('leaf1:1', 'host3_mlx5_0:1', 0, 900, None)]"
	says '2 507 - host2_mlx5_0:1 <-> leaf0:3' worst
	says '0 links' worst --since 7d
}

# checks STATUS PATTERN [OPTION...]: one line.
checks() {
	local status=0 text

	text=$(pcp-infiniband check "${@:3}" 2>&1) || status=$?
	[[ $status == "$1" && $text =~ ^InfiniBand\ $2$ && $text != *$'\n'* ]] || fail "status $status: $text"
}

@test "check minds this host's own ports, their number and their rate" {
	start_sound
	sim 'Unlink "leaf1"[5]'
	eventually says 'down: '
	eventually checks 0 'ok: 1 port active' --ports 1 --rate 200
	checks 1 'only 1 of 2 ports active: found only .*:1' --ports 2
	checks 1 'only 0 of 1 ports active at 400 Gb/s: .*:1 runs at 200 Gb/s' --ports 1 --rate 400
	checks 1 '.*:1 runs at 200 Gb/s, not 400' --rate 400
	inject host0:1 PortRcvErrors=25
	eventually checks 1 'errors: .*leaf0:1.*'
	same "$(pcp-infiniband check --json | json 'r["healthy"], r["active"]')" '(False, 1)'
	pcp-infiniband ack leaf0:1
	checks 0 'ok: 1 port active'
}

@test "check names the switch port when a node's only cable is pulled" {
	lab_init
	fabric 1 1 3
	SETTINGS='interval 500ms' watch_ports
	becomes port.peer.node_name ibsim0:1 leaf0
	eventually checks 0 'ok: 1 port active'
	sim 'Unlink "leaf0"[1]'
	eventually checks 1 'down: ibsim0:1 <-> leaf0:1: .*'
}
