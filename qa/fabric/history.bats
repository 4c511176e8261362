# SPDX-License-Identifier: GPL-2.0-or-later
# Findings, events and acknowledgements as metrics, and the file that carries them across restarts.

load helpers
bats_require_minimum_version 1.5.0

# Two uplinks, each of which can go down and leave every node in reach.
A=leaf0:3
B=leaf1:4
NOTE='ticket 4711, cable on order'

setup() { lab_init; }
teardown() { lab_end; }

# start [TOPOLOGY-OPTION...]
start() {
	fabric 2 2 2 "$@"
	restart
	all_judged
}

restart() { discover 'interval 300ms' "${SETTINGS:-}"; }

start_with_clock() {
	cp "$BUILD/jump.so" "$LAB"
	JUMP=$LAB/jump AGENT_PRELOAD=$LAB/jump.so:$SHIM start
}

# jump SECONDS: sets the agent's time of day that far from the true one.
jump() { ln -sfn -- "$1" "$LAB/jump"; }

# tell ack|unack|clear TEXT
tell() { pmstore -h "unix:$PMCD_SOCKET" -- "infiniband.control.$1" "$2"; }

unplug() { sim "Unlink \"${1%:*}\"[${1#*:}]"; }
plug() { sim "ReLink \"${1%:*}\"[${1#*:}]"; }

# Leaves A down and acknowledged.
acknowledged_fault() {
	unplug "$A"
	becomes finding.severity "$A::down" 2
	tell ack "$A 86400 $NOTE"
}

# All that a restart must not change.
memory() {
	pminfo -f infiniband.finding.{severity,since,episodes,acknowledged,port,peer} infiniband.ack
	pminfo -fx infiniband.history.all
}

# parameter NAME: its values in the event records on standard input, on one line.
parameter() {
	awk -v name="infiniband.history.event.$1" '$1 == name { getline; sub(/^ *value /, ""); print }' |
		sed 's/^"\(.*\)"$/\1/' | paste -sd ' '
}

events() { pminfo -fx infiniband.history.all | parameter "$1"; }

# label INSTANCE NAME: as a JSON parser reads it.
label() {
	pminfo -l infiniband.finding.severity | sed -n "s/.* or \"$1\"\\] labels //p" |
		python3 -c 'import json, sys; print(json.load(sys.stdin).get(sys.argv[1], "none"))' "$2"
}

is_saved() { grep -qaF -- "$1" "$HISTORY"; }

# Makes the history some 4,000 bytes long.
pad() {
	local port

	for port in {leaf,spine}{0,1}:{1,2}; do
		tell ack "$port 0 $(printf %0200d 0)" >/dev/null
	done
}

# as_agent COMMAND...: only its own user may change the agent's limits.
as_agent() {
	local owner=''

	[ "$(id -u)" != 0 ] ||
		owner=$(stat -c '--reuid %u --regid %g --clear-groups' "/proc/$(agent_pid)/task")
	# shellcheck disable=SC2086 # several options
	setpriv $owner "$@"
}

@test "a link that goes down is an instance with its labels, until it is back" {
	local before=$EPOCHSECONDS

	start
	has health.links '' 8
	has_none finding.severity "$A::down"
	has port.judged "$A" 1
	only port.is_local 1 host0_mlx5_0:1
	has port.host host2_mlx5_0:1 host2
	has_none port.host "$A"
	has subnet.sm.up ibsim0:1 1
	has subnet.sm.state ibsim0:1 "$(ib sminfo | sed 's/.* state \([0-9]\).*/\1/')"

	unplug "$A"
	becomes finding.severity "$A::down" 2
	has_instances finding.severity "$A::down"
	has health.critical '' 1
	has health.warning '' 0
	has finding.peer "$A::down" spine0:1
	has finding.local "$A::down" 0
	between "$before" "$(value finding.since "$A::down")" $((EPOCHSECONDS + 1))
	contains "$(value finding.text "$A::down")" "$A <-> spine0:1: "
	same "$(for name in cause subject port peer host; do label "$A::down" $name; done | paste -sd ' ')" \
		"down $A $A spine0:1 none"
	contains "$(label "$A::down" text)" "$A <-> spine0:1: "

	plug "$A"
	eventually has_none finding.severity "$A::down"
	has health.critical '' 0
}

@test "a fetch of findings, health or history sends no MAD" {
	local sent

	fabric 2 2 2
	discover 'interval 1h'
	eventually has_count port.in.bytes 16
	# In the first moments, and in the rare case that a sweep falls between, the count moves anyway.
	sends_nothing() {
		sent=$(value agent.mad.sent)
		pminfo -f infiniband.{finding,health,history,ack} infiniband.port.{judged,is_local,host,link.tick_bytes} >/dev/null
		sleep 0.2 # Or the readings could be shared with an earlier fetch's.
		pminfo -f infiniband.{finding,health,history,ack} infiniband.port.{judged,is_local,host,link.tick_bytes} >/dev/null
		has agent.mad.sent '' "$sent"
	}
	eventually sends_nothing
}

@test "findings, episodes, acknowledgements and events outlive a restart and kill -9" {
	local before

	SETTINGS='limit drops 100'
	start
	unplug "$A"
	becomes finding.episodes "$A::down" 1
	plug "$A"
	eventually has_none finding.severity "$A::down"
	acknowledged_fault
	has finding.episodes "$A::down" 2
	has health.acknowledged '' 1
	has health.critical '' 0
	has ack.note "$A" "$NOTE"
	between 86399 "$(awk "BEGIN { print $(value ack.until "$A") - $(value ack.since "$A") }")" 86401
	rounds 12
	before=$(memory)
	contains "$(events kind)" acknowledged
	same "$(stat -c %a "$HISTORY")" 644

	pmcd_stop
	restart
	rounds 3
	same "$(memory)" "$before"

	tell ack "$A 0 just before the end"
	wait_for is_saved 'just before the end'
	before=$(memory)
	kill -KILL "$(agent_pid)"
	agent_restart
	wait_for has_done_rounds 3
	same "$(memory)" "$before"
	has_none ack.until "$A"
	logs 0 'history file'
}

# In each, A went down and came back, B took 50 errors, and A went down again and was acknowledged.
# Later samples are of the modelled fabric, and unit/history_sample.c opens those.
@test "the samples of every released format open whole" {
	local sample

	# The state file must know the cable, or its finding would end as no longer monitored.
	start
	pmcd_stop
	unplug "$A"
	for sample in "$ROOT"/qa/formats/v[123].history; do
		install -m 666 "$sample" "$HISTORY"
		SETTINGS='limit drops 100' restart
		wait_for has_done_rounds 5
		has_instances finding.severity "$A::down" "$B::errors"
		has finding.acknowledged "$A::down" 1
		has finding.episodes "$A::down" 2
		has ack.note "$A" "$NOTE"
		same "$(events kind | sed -E 's/(counted|restarted) //g')" 'began ended began began acknowledged'
		same "$(events cause)" 'down down errors down'
		contains " $(events errors) " ' 50 '
		logs 0 'history file'
		pmcd_stop
	done
}

@test "a damaged line costs itself, and the file is kept" {
	start
	acknowledged_fault
	tell ack "$B 0 to be spoilt"
	pmcd_stop
	sed -i 's/to be spoilt/to be spoiled/' "$HISTORY"
	cp "$HISTORY" "$LAB/saved"
	restart
	has_instances ack.note "$A"
	has finding.acknowledged "$A::down" 1
	logs 1 'history file'
	logs 1 'history file .*is damaged'
	cmp "$LAB/saved" "$HISTORY.unreadable.1"

	pmcd_stop
	restart
	has ack.note "$A" "$NOTE"
	logs 0 'history file'
}

@test "a file that is foreign, newer or too large is set aside, and judging goes on" {
	local n=0 fault

	start
	for fault in 'is something else' 'is from a newer version' 'cannot be read: File too large'; do
		pmcd_stop
		case $fault in
		*else) seq 1000 >"$HISTORY" ;;
		*version) sed -i '1s/[0-9][0-9]*$/99/' "$HISTORY" ;;
		*) truncate -s $(((128 << 20) + 1)) "$HISTORY" ;;
		esac
		cp "$HISTORY" "$LAB/saved"
		restart
		tell ack "$A 0 $fault"
		wait_for is_saved "$fault"
		logs 1 'history file'
		logs 1 "history file .*$fault"
		cmp "$LAB/saved" "$HISTORY.unreadable.$((++n))"
	done
}

# A limit on the size of files stands in for the disk: it fails the same writes.
@test "a full disk costs one line, leaves the file good, and saving resumes when there is room" {
	start
	pad
	tell ack "$A 0 before"
	wait_for is_saved before
	cp "$HISTORY" "$LAB/saved"
	# That is less than the whole history, and leaves room for the log.
	as_agent prlimit --pid "$(agent_pid)" --fsize=3000:
	run -2 pcp-infiniband ack "$B" --note meanwhile
	contains "$output" 'could not be saved'
	has ack.note "$B" meanwhile
	run -2 pcp-infiniband unack "$A"
	contains "$output" 'could not be saved'
	run -2 pcp-infiniband clear leaf1:1
	contains "$output" 'could not be saved'
	contains "$(tell ack "$A" 2>&1)" 'Input/output error'
	eventually logs 1 'history file .*cannot be written: File too large'
	unplug "$A"
	becomes finding.acknowledged "$A::down" 1
	cmp -n "$(stat -c %s "$LAB/saved")" "$LAB/saved" "$HISTORY"
	logs 1 'history file'

	as_agent prlimit --pid "$(agent_pid)" --fsize=unlimited:
	eventually logs 1 'history file .*can be written again'
	kill -KILL "$(agent_pid)"
	agent_restart
	eventually has ack.note "$B" meanwhile
	logs 0 'history file'
}

@test "a file that keeps changing is replaced, not grown for ever, and one that is removed returns" {
	local first

	start
	first=$(stat -c %i "$HISTORY")
	# Holding it open keeps its number from being used again.
	exec 7<"$HISTORY"
	pad
	is_replaced() {
		tell ack "$A 0 $(printf %0200d $RANDOM)" >/dev/null
		[ "$(stat -c %i "$HISTORY")" != "$first" ]
	}
	wait_for is_replaced
	between 65536 "$(stat -Lc %s /dev/fd/7)" 80000 'the size at which it was replaced'
	exec 7<&-
	rm "$HISTORY"
	tell ack "$B 0 after"
	eventually is_saved after
	is_saved "$A"
	logs 0 'history file'
}

@test "a second agent leaves the file alone, and adds its own to it once the first has gone" {
	local first=$HISTORY

	start
	tell ack "$A 0 of the first"
	use_pcp second
	rmdir "$(dirname "$HISTORY")"
	ln -s "$(dirname "$first")" "$(dirname "$HISTORY")"
	restart
	contains "$(tell ack "$B 0 of the second" 2>&1)" 'Input/output error'
	unplug "$B"
	becomes finding.severity "$B::down" 2
	run ! is_saved 'of the second'

	use_pcp pcp
	becomes finding.severity "$B::down" 2
	pmcd_stop
	use_pcp second
	becomes ack.note "$A" 'of the first'
	same "$(value ack.note "$B")" 'of the second'
	# Both saw the link down, which is told once.
	same "$(events subject)" "$A $B $B"
	same "$(events kind)" 'acknowledged began acknowledged'
	plug "$B"
	unplug "$A"
	becomes finding.acknowledged "$A::down" 1
	is_saved 'of the first'
	is_saved 'of the second'
}

@test "a jump of the time of day neither opens nor closes a finding" {
	local since seconds

	start_with_clock
	unplug "$A"
	becomes finding.severity "$A::down" 2
	tell ack "$A"
	inject "$B" PortRcvErrors=50
	becomes finding.severity "$B::errors" 1
	since=$(value finding.since "$A::down")
	for seconds in $((400 * 86400)) $((-400 * 86400)) 0; do
		jump "$seconds"
		rounds 4
		has_instances finding.severity "$A::down" "$B::errors"
		has finding.since "$A::down" "$since"
		has finding.acknowledged "$A::down" 1
		# This shows that the agent does see the jump.
		tell ack "leaf1:1"
		between $((EPOCHSECONDS + seconds - 600)) "$(value ack.since leaf1:1)" $((EPOCHSECONDS + seconds + 1))
		tell unack "leaf1:1"
	done
	same "$(events kind | tr ' ' '\n' | grep -E 'began|ended' | paste -sd ' ')" 'began began'
}

@test "ack, unack and clear do what they say, and refuse what is wrong" {
	local bad

	start
	inject "$B" PortRcvErrors=50
	becomes health.warning '' 1
	tell ack "$B::errors"
	has health.warning '' 0
	has finding.acknowledged "$B::errors" 1
	tell unack "$B::errors"
	has health.warning '' 1
	tell ack "$B 1"
	eventually has_none ack.since "$B"

	for bad in ack unack clear forget; do
		contains "$(tell $bad nowhere 2>&1)" 'Unknown or illegal instance'
	done
	for bad in ' ' "$B 2h" "$B -1" "$B 315360001" "$B 0 $(printf %0201d 0)" $'\e[2J' "$(printf %0400d 0)"; do
		contains "$(tell ack "$bad" 2>&1)" 'Bad input to pmstore'
	done
	contains "$(tell unack "$B now" 2>&1)" 'Bad input to pmstore'
	has health.warning '' 1

	tell clear "$B"
	has_none finding.severity "$B::errors"
	contains "$(events kind)" cleared
}

@test "a client that pmcd cannot identify needs \"store any\" to instruct the judge" {
	local verb

	start
	tell ack "$A"
	for verb in ack unack clear forget; do
		contains "$(pmstore -h "127.0.0.1:$PMCD_PORT" infiniband.control.$verb "$A" 2>&1)" 'No permission'
	done
	has_instances ack.since "$A"
	pmcd_stop
	SETTINGS='store any' restart
	pmstore -h "127.0.0.1:$PMCD_PORT" infiniband.control.ack "$B"
	has_instances ack.since "$A" "$B"
}

@test "notes and descriptions stay text in values, labels, events and the file" {
	local note=$'"q" \\ <b>%s%n</b> =1+1\t\e[2J\nx\xff größe' clean='"q" \ <b>%s%n</b> =1+1??[2J?x? größe'
	local name='x_b_1_gr_e' finding

	start --describe spine0 $'x<b>\\%\e 1\',größe'
	unplug "$A"
	eventually has health.critical '' 1
	finding=$(instances finding.severity)
	same "$finding" "$A::down"
	has finding.peer "$finding" "$name:1"
	same "$(label "$finding" peer)" "$name:1"
	contains "$(label "$finding" text)" "$A <-> $name:1: "
	contains "$(events where)" "$name:1"
	tell ack "$A 0 $note"
	for _ in before after; do
		has ack.note "$A" "$clean"
		contains "$(events what)" "$clean"
		pmcd_stop
		restart
	done
	logs 0 'history file'
}

has_lines() { (($(grep -ac -- "$2" "$1") >= $3)); }
has_logged() { pmdumplog "$LAB/archive" 2>/dev/null >"$LAB/dump" && has_lines "$LAB/dump" "$1" "${2:-1}"; }

@test "pmevent and pmlogger each get every event once" {
	local tool

	start
	tell ack "$B 0 earlier"
	echo 'log mandatory on 200 msec { infiniband.history.events infiniband.finding infiniband.health }' >"$LAB/logger.conf"
	spawn logger pmlogger -c logger.conf -l logger.log archive
	spawn pmevent stdbuf -oL pmevent -t 0.2 infiniband.history.events
	wait_for has_logged earlier
	wait_for has_lines "$LAB/pmevent.out" earlier 1
	acknowledged_fault
	wait_for has_logged "$A::down"
	tell unack "$B"
	wait_for has_logged '"unacknowledged"'
	wait_for has_lines "$LAB/pmevent.out" '"unacknowledged"' 1
	stop logger
	pmevent -a "$LAB/archive" infiniband.history.events >"$LAB/replayed.out"
	for tool in pmevent replayed; do
		same "$(awk '$1 == "infiniband.history.event.kind" { print $2 }' "$LAB/$tool.out" |
			tr -d '"' | grep -v counted | paste -sd ' ')" 'acknowledged began acknowledged unacknowledged' "$tool"
	done
	contains "$(pmdumplog -e "$LAB/archive")" '"cause":"down"'
}

@test "a new client starts with the last hour's events" {
	start_with_clock
	jump -3700
	tell ack "$A"
	jump -3000
	tell ack "$B"
	jump 0
	same "$(pminfo -fx infiniband.history.events | parameter subject)" "$B"
	same "$(events subject)" "$A $B"
}
