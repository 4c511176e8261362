# SPDX-License-Identifier: GPL-2.0-or-later
# Windows that the client judges itself, top, and reports that cannot be written or wholly read.
# shellcheck disable=SC2154 # run sets $stderr

load helpers
bats_require_minimum_version 1.5.0

teardown() { lab_end; }

# log_ports: pmlogger, five times a second, on no findings, as a released agent was logged.
log_ports() {
	echo 'log mandatory on 200 msec { infiniband.port infiniband.subnet }' >"$LAB/logger.conf"
	spawn logger pmlogger -c logger.conf -l logger.log archive
	samples 2
}

# judged EXPRESSION OPTION...: the exit status of health, and that about its JSON.
judged() {
	local status=0

	pcp-infiniband --json "${@:2}" >"$LAB/report" || status=$?
	echo "$status $(json "$1" <"$LAB/report")"
}

FINDINGS='sorted((f["cause"], f["subject"]) for f in r["findings"])'
CAUSES='[c["cause"] for s in r["sick"] for c in s["causes"]]'

# finds EXPECTED EXPRESSION OPTION...
finds() { same "$(judged "${@:2}")" "$1"; }

# ended_within CAUSE FROM TO FROM TO: the archive's finding began, and ended, between these times.
ended_within() {
	local times

	read -ra times < <(judged "' '.join(str(f[t]) for f in r['findings'] if f['cause'] == '$1' for t in ('since', 'until'))" -a "$LAB/archive")
	between "$2" "${times[1]}" "$3" "the start of $1"
	between "$4" "${times[2]}" "$5" "the end of $1"
}

# set_width MASK PORT...: the widths that the ends of a link may train to. ibsim applies it at once.
set_width() {
	local port

	for port in "${@:2}"; do
		ib ibportstate -G "$(guid_of "$port")" "${port#*:}" width "$1" >/dev/null
	done
}

@test "one sample of an archive is not judged" {
	start
	# Newer PCP stamps the sample with the archive's start, to the nanosecond, which may round either way.
	for _ in {1..8}; do
		rm -f "$LAB"/archive.*
		echo 'log mandatory on once { infiniband.port }' | pmlogger -l "$LAB/logger.log" -s 1 "$LAB/archive" 3>&-
		finds '2 (None, 10, 10, [])' 'r["healthy"], r["links"], r["unrated"], r["sick"]' -a "$LAB/archive"
	done
	same "$(pcp-infiniband -a "$LAB/archive" port leaf0:3 --json | json 'r["verdict"]')" unjudged
}

@test "a link that was down, or at 1x, in the middle of an archive is reported with its times" {
	local at=()

	start
	all_judged
	log_ports
	at+=("$EPOCHREALTIME")
	# Until OpenSM has routed around the lost link, the nodes behind it may not answer.
	kill -STOP "$(pid_of logger)"
	sim 'Unlink "leaf1"[5]'
	set_width 1 leaf0:4 spine0:1
	becomes port.link.lost leaf1:5 1
	becomes port.link.degraded leaf0:4 1
	eventually only port.reachable 0
	kill -CONT "$(pid_of logger)"
	samples 4
	at+=("$EPOCHREALTIME")
	sim 'ReLink "leaf1"[5]'
	set_width 3 leaf0:4 spine0:1
	becomes port.link.state leaf1:5 4
	becomes port.link.degraded leaf0:4 0
	samples 3
	at+=("$EPOCHREALTIME")
	samples 3
	stop logger

	ended_within down "${at[0]}" "${at[1]}" "${at[1]}" "${at[2]}"
	ended_within degraded "${at[0]}" "${at[1]}" "${at[1]}" "${at[2]}"
	finds "1 [('leaf0:4', 'spine0:1'), ('leaf1:5', 'spine1:2')]" 'sorted((s["port"], s["peer"]) for s in r["sick"])' -a "$LAB/archive"
	run -0 pcp-infiniband -a "$LAB/archive" port leaf1:5
	[[ $output =~ Verdict\ +healed\;\ was\ critical,\ down && $output =~ Since\ +[-0-9]+\ [0-9:]+\ until ]]
	finds '0 []' "$FINDINGS" -a "$LAB/archive" -S -0.5sec
}

@test "in a window too, a dead switch is one finding, and a host that is off is another" {
	start
	log_ports
	sim 'Unlink "spine1"' 'Unlink "host4"'
	becomes port.link.lost leaf1:5 1
	becomes port.link.lost leaf1:2 1
	eventually finds "1 [('host_down', 'host4'), ('switch_down', 'spine1')]" "$FINDINGS" -a "$LAB/archive" -S -1sec
	same "$(pcp-infiniband topology -a "$LAB/archive" -S -1sec --json | json '[l["cause"] for l in r["links"]].count("down")')" 3
}

@test "with the collector's own cable out, listed ports are unjudged and not unreachable" {
	local port ports=(host2:1 host4:1 spine0:2)

	lab_init
	fabric 2 2 3
	configure 'interval 500ms' local "$(listed "${ports[@]}")"
	agent_start
	eventually has_count port.in.bytes 4
	log_ports
	sim 'Unlink "host0"'
	for port in "${ports[@]}"; do
		becomes port.reachable "$port" 0
	done
	samples 5
	stop logger
	finds "1 ([('down', 'ibsim0:1')], 3)" "$FINDINGS, r['unjudged']" -a "$LAB/archive"
}

@test "top lists a port that discards, and tells peaks from means" {
	local seconds

	start
	log_ports
	inject spine0:1 PortXmitWait=1000000000
	inject leaf1:4 PortXmitDiscards=900
	becomes port.out.errors.drop leaf1:4 900
	samples 10
	stop logger
	pcp-infiniband -a "$LAB/archive" top --json >"$LAB/top"
	seconds=$(json 'r["end"] - r["start"]' <"$LAB/top")
	same "$(json '[(f["from"], f["to"]) for f in r["discarding"]]' <"$LAB/top")" "[('leaf1:4', 'spine0:2')]"
	between 600 "$(json "r['discarding'][0]['discards_per_second'] * $seconds" <"$LAB/top")" 1300
	between 0.7e9 "$(json "r['congested'][0]['wait_per_second'] * $seconds" <"$LAB/top")" 1.4e9
	# All the waiting came between two of a dozen samples.
	between 2 "$(json "r['congested'][0]['peak_wait_per_second'] / r['congested'][0]['wait_per_second']" <"$LAB/top")" 1e3
	run -0 pcp-infiniband -a "$LAB/archive" top
	[[ $output =~ DISCARDING\ +TO\ +MEAN\ RATE\ +USE\ +MEAN\ WAIT\ +PEAK\ WAIT\ +MEAN\ DISCARDS/s.leaf1:4\ +spine0:2 ]]
	contains "$(judged "$CAUSES" -a "$LAB/archive")" "'discards'"
}

@test "every command exits with 2 if it cannot write, and reads a cut archive as far as it goes" {
	local command commands=(health events worst top 'port leaf0:3' 'node leaf0' topology)

	start
	log_ports
	samples 3
	stop logger
	for command in "${commands[@]}" check ack 'top -t 0.1 -T 1hour'; do
		run -2 timeout 20 bash -c "pcp-infiniband $command >/dev/full"
		contains "$output" 'cannot write the report: No space left'
		run -2 bash -c "pcp-infiniband $command >&-"
		contains "$output" 'standard output is closed'
	done
	# A warning must not go into pmcd's socket either.
	bash -c 'pcp-infiniband port leaf0:3 -s 1 --fold 1 2>&-' | grep -q '^Verdict'

	# pmlogger ends an archive with a short record of its own, which is not the one to lose.
	truncate -s -1000 "$LAB/archive.0"
	for command in "${commands[@]}"; do
		# shellcheck disable=SC2086 # a command and its argument
		run -0 --separate-stderr pcp-infiniband -a "$LAB/archive" $command
		[ -n "$output" ]
		same "$(grep -c 'cut short' <<<"$stderr")" 1 "warnings of $command"
	done
}
