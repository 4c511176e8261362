# SPDX-License-Identifier: GPL-2.0-or-later
# events --follow, and the unit that runs it.

load helpers

teardown() { lab_end; }

# follow NAME OPTION...: its lines are in NAME.out.
follow() {
	: >"$LAB/$1.out"
	spawn "$1" pcp-infiniband events --follow "${@:2}"
	shows "$1" following
}

has_line() { grep -qE -- "$2" "$LAB/$1.out" || fail "no \"$2\" in:" "$(<"$LAB/$1.out")"; }
shows() { eventually has_line "$@"; }

# kinds NAME: of a follower with --json, with the subject of each event.
kinds() {
	python3 -c 'import json, sys
print(", ".join(e["kind"] + (" " + e["subject"] if e["serial"] else "") for e in map(json.loads, sys.stdin)
	if e["kind"] != "counted"))' <"$LAB/$1.out"
}

has_kinds() { same "$(kinds "$1")" "$2"; }
tells() { eventually has_kinds "$@"; }

control() { pmstore -h "unix:$PMCD_SOCKET" "infiniband.control.$1" "$2" >/dev/null; }
answers_with_ports() { has_count port.in.bytes 20 2>/dev/null; }

@test "a fault and its end are a line each, with both ends, advice and priority, for those who ask" {
	local date='[-0-9]{10} [:0-9]{8}'

	start --describe spine0 $'sp\\ine<0>%s\033[2J'
	all_judged
	follow all --priority
	follow named leaf1:4
	follow job --hosts 'host[0,2]' --json
	sim 'Unlink "leaf1"[4]'
	shows all "^<2>$date  critical +down: leaf1:4 <-> sp.*:2: .*; reseat the cable, then replace it\$"
	pcp-infiniband ack leaf0:3 --note '<1>%n'
	sim 'ReLink "leaf1"[4]'
	shows all "^<5>$date  ended +down: leaf1:4 <-> sp.*:2: was down for"
	has_line all "^<6>$date  acknowledged +leaf0:3.*<1>%n"
	same "$(grep -cvE "^<[2-6]>$date  [[:print:]]+\$" "$LAB/all.out")" 0
	shows named '  ended +down: leaf1:4'
	same "$(grep -c leaf0:3 "$LAB/named.out")" 0
	tells job 'following, acknowledged leaf0:3'
	has_line job '"share":"own"'

	# A reader that leaves ends it, though no more lines come.
	run timeout 60 bash -c 'pcp-infiniband events --follow --since 1h | grep -m 1 "  ended"'
	same "$status" 0
}

@test "nothing is lost or repeated across kill -9 of the agent, and restarts of pmcd and the follower" {
	local told='following, began leaf1:5'

	start
	all_judged
	control ack leaf0:1
	follow f --json --cursor cursor
	sim 'Unlink "leaf1"[5]'
	tells f "$told"

	kill -KILL "$(agent_pid)"
	tells f "${told}, no_contact"
	# The follower is held, so that this event is in the history before it is back.
	kill -STOP "$(pid_of f)"
	agent_restart
	wait_for answers_with_ports
	control ack leaf0:2
	kill -CONT "$(pid_of f)"
	tells f "${told}, no_contact, contact, acknowledged leaf0:2"
	told=$(kinds f)

	pmcd_stop
	tells f "$told, no_contact"
	sim_free_slots
	agent_start
	wait_for answers_with_ports
	sim 'ReLink "leaf1"[5]'
	tells f "$told, no_contact, contact, ended leaf1:5"

	run pcp-infiniband events --follow --cursor "$LAB/cursor"
	same "$status: $output" "2: pcp-infiniband: the cursor $LAB/cursor is in use; give each follower its own"
	stop f
	control unack leaf0:1
	follow f --json --cursor cursor --since 1h
	tells f 'following, unacknowledged leaf0:1'

	# The history loses one event that the follower has not had.
	stop f
	control ack leaf0:3
	control ack leaf0:4
	pmcd_stop
	sed -i '/\tevent\tacknowledged\t.*\tleaf0:3\t/d' "$HISTORY"
	sim_free_slots
	agent_start
	follow f --json --cursor cursor
	tells f 'following, missed, acknowledged leaf0:4'
	has_line f 'has dropped 1 event '

	pmcd_stop
	rm "$HISTORY"
	sim_free_slots
	agent_start
	wait_for answers_with_ports
	control ack leaf1:1
	tells f 'following, missed, acknowledged leaf0:4, no_contact, contact, new_history, acknowledged leaf1:1'
}

@test "an event keeps the advice that its rule gave, across a restart" {
	local advice

	start
	all_judged
	inject leaf0:2 PortXmitDiscards=65535
	wait_for has finding.severity leaf0:2::discards 1 2>/dev/null
	advice=$(value finding.advice leaf0:2::discards)
	contains "$advice" perfquery
	kill -KILL "$(agent_pid)"
	agent_restart
	follow f --since 1h --json
	shows f '"cause":"discards"'
	same "$(grep -m 1 '"cause":"discards"' "$LAB/f.out" | json 'r["advice"]')" "$advice"
}

refuses() {
	local said exited=0

	said=$(timeout 60 pcp-infiniband events "${@:2}" 2>&1) || exited=$?
	same "$exited" 2 "$said"
	contains "$said" "$1"
}

@test "what cannot be followed is refused" {
	start
	refuses 'no port, node or host "nobody"' --follow nobody
	refuses 'no adapter of 1 host' --follow --hosts nobody
	refuses 'one host at a time' --follow -h localhost -h "unix:$PMCD_SOCKET"
	refuses 'cannot work on an archive' --follow -a "$ROOT/qa/formats/v3.archive"
	refuses 'cannot take --lines' --follow -l 3
	refuses 'need --follow' --cursor "$LAB/cursor"
	echo precious >"$LAB/other"
	refuses 'is no cursor' --follow --cursor "$LAB/other"
	same "$(<"$LAB/other")" precious
	run timeout 60 bash -c 'pcp-infiniband events --follow >/dev/full'
	same "$status: $output" '2: pcp-infiniband: cannot write the report: No space left on device'
}

@test "systemd accepts the unit, and its command follows" {
	local command

	command -v systemd-analyze >/dev/null || skip 'needs systemd-analyze'
	lab_init
	sed "s|@BIN_DIR@|$BUILD|" "$ROOT/share/systemd/pmdaib-events.service.in" >"$LAB/pmdaib-events.service"
	run systemd-analyze verify --man=no "$LAB/pmdaib-events.service"
	same "$status [$(grep pmdaib-events <<<"$output")]" '0 []' "$output"
	mkdir "$LAB/$(sed -n 's/^StateDirectory=//p' "$LAB/pmdaib-events.service")"
	read -ra command < <(sed -n "s|%S|$LAB|; s/^ExecStart=//p" "$LAB/pmdaib-events.service")
	spawn unit "${command[@]}"
	shows unit '^<2>.* no_contact +cannot reach pmcd'
}
