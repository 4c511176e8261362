# SPDX-License-Identifier: GPL-2.0-or-later
# pcp-infiniband, live and on archives.

load helpers
bats_require_minimum_version 1.5.0

teardown() { lab_end; }

SICK=('down leaf1:5 spine1:2' 'errors host2_mlx5_0:1 leaf0:3' 'degraded host4_mlx5_0:1 leaf1:2'
	'congested leaf0:4 spine0:1')

make_sick() {
	sim 'Unlink "leaf1"[5]'
	keep_rising leaf0:3 SymbolErrorCounter 2
	keep_rising spine0:1 PortXmitWait 50000000
	becomes port.link.lost leaf1:5 1
}

@test "health reports nothing on a healthy fabric, whatever happened long ago" {
	lab_init
	fabric 2 2 3
	inject leaf0:3 SymbolErrorCounter=500 LinkDownedCounter=9
	discover 'interval 500ms'
	becomes port.total.errors.link leaf0:3 9
	eventually finds 0
	log_start
	run -0 pcp-infiniband
	[[ $output =~ ^10\ links\ healthy\ \([^$'\n']*\)$ ]]
	run -0 pcp-infiniband -t 0.3
	[[ $output =~ ^10\ links\ healthy\ \([^$'\n']*\)$ ]]
	same "$(pcp-infiniband -s 1 --json | json '(r["healthy"], r["links"], r["sick"])')" '(True, 10, [])'
	stop logger
	finds 0 -- -a "$LAB/archive"
	finds 0 -- -a "$LAB/archive" -e 0.033
}

@test "health names a pulled cable, errors, a slow link and congestion, live and from an archive" {
	local calm

	start --cable host4:1 leaf1:2 1xSDR
	eventually finds 1 "${SICK[2]}"
	log_start
	calm=$(pcp-infiniband -a "$LAB/archive" --json | json 'r["end"] - r["start"]')
	samples 5
	make_sick
	eventually finds 1 "${SICK[@]}" -- -h "127.0.0.1:$PMCD_PORT" -t 0.5
	says 'critical down: leaf1:5 <-> spine1:2, since' -t 0.5
	# The agent calls a link congested only after a minute.
	eventually finds 1 "${SICK[@]:0:3}"
	same "$(pcp-infiniband -t 0.5 --json | json '[(s["port"], s["peer"], s["causes"][0]["cause"]) for s in r["sick"]][0]')" \
		"('leaf1:5', 'spine1:2', 'down')"
	samples 8
	stop logger
	pmcd_stop

	finds 1 "${SICK[@]:0:3}" -- -a "$LAB/archive"
	finds 1 "${SICK[@]}" -- -a "$LAB/archive" -w 1e7 -S -1sec
	finds 1 "${SICK[2]}" -- -a "$LAB/archive" -T "${calm}sec"
	finds 1 "${SICK[2]}" -- -a "$LAB/archive" -w 1e7 -T "${calm}sec"
}

@test "health names flapping, saturation and a node that does not answer" {
	start
	keep_rising leaf1:4 LinkDownedCounter 1
	inject leaf0:3 LocalLinkIntegrityErrors=15
	sim 'Error "host5"[1] 100'
	eventually finds 1 'unreachable host5_mlx5_0:1 leaf1:3' 'flapping leaf1:4 spine0:2' \
		'saturated host2_mlx5_0:1 leaf0:3' -- -t 0.5
}

@test "as a node's health check, it names the switch port that is not monitored" {
	lab_init
	fabric 1 1 3
	watch_ports
	becomes port.peer.node_name ibsim0:1 leaf0
	finds 0 -- -s 1
	sim 'Unlink "leaf0"[1]'
	eventually finds 1 'down ibsim0:1 leaf0:1' -- -s 1
}

@test "rates are right when the values come from the sweep" {
	start
	echo 'fresh-limit 0' >>"$CONFIG"
	eventually logs 1 reloaded
	log_start traffic
	inject leaf0:3 x.PortRcvData=$(($(hardware leaf0:3 x.PortRcvData) + 1000000000))
	rounds 2
	samples 2
	stop logger
	between 3999990000 "$(pcp-infiniband -a "$LAB/archive" port leaf0:3 --json | json 'r["port"]["values"]["in.bytes"]')" 4001000000
	# Each reading has its own time, which is up to one interval from its sample's.
	between 0 "$(pcp-infiniband -a "$LAB/archive" port leaf0:3 --json |
		json 'abs(4e9 / r["port"]["rates"]["in.bytes"] - (r["end"] - r["start"]))')" 1.1
}

@test "health does not call a link healthy that it has read only once" {
	start
	printf '%s\n' 'fresh-limit 0' >>"$CONFIG"
	sed -i 's/500ms/1600ms/' "$CONFIG"
	eventually finds 2 -- -t 0.1
	run -2 pcp-infiniband -T 0.5sec
	contains "$output" 'without rates'
	eventually finds 0 -- -s 2
}

@test "an archive is not healthy at a time before its start, or after the agent's end" {
	start_sound
	log_start
	run -2 pcp-infiniband -a "$LAB/archive" -S '@yesterday 03:00' -T 10min
	contains "$output" 'begins after yesterday 03:00'
	kill -KILL "$(agent_pid)"
	samples 3
	stop logger
	run -2 pcp-infiniband -a "$LAB/archive"
	contains "$output" 'the agent gave no values'
	run -2 pcp-infiniband -a "$LAB/archive" -e 0.033
}

@test "top ranks the busiest and the most congested, and refreshes in colour only on a terminal" {
	start
	keep_rising leaf0:4 x.PortXmitData 100000000
	keep_rising host3:1 x.PortXmitData 1000000
	keep_rising spine0:1 PortXmitWait 5000000
	pcp-infiniband top -l 2 --json >"$LAB/top"
	same "$(json '[f["from"] + ">" + f["to"] for f in r["busiest"] + r["congested"]]' <"$LAB/top")" \
		"['leaf0:4>spine0:1', 'host3_mlx5_0:1>leaf1:1', 'spine0:1>leaf0:4']"
	same "$(json 'round(r["busiest"][0]["bytes_per_second"] / r["busiest"][0]["use"])' <"$LAB/top")" 25000000000
	run -0 pcp-infiniband top -t 0.3
	[[ $output =~ leaf0:4\ +spine0:1\ +[0-9.]+\ [MG]B/s\ +[0-9]+% && $output != *$'\e'* ]]
	TERM=xterm script -qec 'pcp-infiniband top -t 0.3 -s 2' /dev/null </dev/null >"$LAB/screen"
	same "$(grep -cF $'\e[2J' "$LAB/screen")" 2
	grep -qF $'\e[1mBUSIEST' "$LAB/screen"
}

@test "port shows one port beside its peer" {
	start
	inject leaf0:3 SymbolErrorCounter=31
	inject host2:1 SymbolErrorCounter=32
	becomes port.total.errors.symbol host2_mlx5_0:1 32
	run -0 pcp-infiniband port leaf0:3 -s 1
	[[ $output =~ leaf0:3\ +host2_mlx5_0:1 && $output =~ total.errors.symbol\ +31\ +32 ]]
	[[ $output =~ lid\ +$(portinfo leaf0:0 Lid)\ +$(portinfo host2:1 Lid) ]]
	run -2 pcp-infiniband port HOST2
	contains "$output" 'try host2_mlx5_0:1'
}

# drawn OPTION...: the texts in Graphviz's own picture, one on each line.
drawn() {
	pcp-infiniband topology -s 1 "$@" | dot -Tsvg |
		python3 -c 'import sys, xml.etree.ElementTree as x; [print(t.text) for t in x.parse(sys.stdin).iterfind(".//{*}text")]'
}

@test "topology marks sick links, folds hosts, and keeps names as text" {
	start --cable host4:1 leaf1:2 1xSDR --describe spine1 'a\N<b>&lt;];'
	drawn >"$LAB/texts"
	same "$(grep -c '^host. mlx' "$LAB/texts") $(grep -c '^degraded: 1x SDR' "$LAB/texts")" '6 1'
	grep -qxF 'a\N<b>&lt;];' "$LAB/texts"
	same "$(drawn --fold 5 | grep -E 'hosts|host. mlx' | sort | paste -sd ,)" '+ 2 hosts,+ 3 hosts,host4 mlx5_0'
	same "$(pcp-infiniband topology -s 1 --json | json 'len(r["nodes"]), len(r["links"])')" '(10, 10)'
}

@test "a missing host, agent, port or archive exits with 2 and says what to do" {
	lab_init
	run -2 pcp-infiniband -h "127.0.0.1:$PMCD_PORT"
	contains "$output" 'start pmcd there'
	pmcd_start
	run -2 pcp-infiniband
	contains "$output" 'run ./Install in'
	echo 'log mandatory on once { pmcd.version }' | pmlogger -l "$LAB/logger.log" -s 1 "$LAB/other" 3>&-
	run -2 pcp-infiniband -a "$LAB/other"
	contains "$output" 'with pmlogconf'
	run -2 pcp-infiniband -a "$LAB/missing"
	contains "$output" "cannot open archive $LAB/missing"
	run -2 pcp-infiniband -e lots
	run -2 pcp-infiniband port
	run -0 pcp-infiniband --help
	pmcd_stop
	IB_STATSPATH=$LAB agent_start
	run -2 pcp-infiniband
	contains "$output" 'has no InfiniBand port'
}
