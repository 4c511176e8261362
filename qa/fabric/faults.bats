# SPDX-License-Identifier: GPL-2.0-or-later
# The promises under faults: pmcd keeps the agent, and no value that any client sees is wrong.

load helpers

EDGE=leaf1:3
HOST=host8:1

setup() {
	lab_init
	fabric 2 1 6
}

teardown() { lab_end; }

# witness NAME: a client that asks for the symbol errors of $EDGE twenty times a second.
witness() {
	spawn "$1" stdbuf -oL pmval -r -t 0.05 -i "\"$EDGE\"" infiniband.port.total.errors.symbol
	wait_for has_seen "$1" '[0-9]*'
}

seen() { awk 'NF == 1 && $1 ~ /^[0-9]+$/ { print $1 }' "$LAB/$1.out" | uniq; }
has_seen() { [ -e "$LAB/$1.out" ] && seen "$1" | grep -x "$2" >/dev/null; }

# saw_only NAME VALUE...: the witness saw these, in this order, and no error.
saw_only() {
	wait_for has_seen "$1" "${*: -1}"
	stop "$1"
	same "$(seen "$1" | paste -sd ' ')" "${*:2}" "what $1 saw"
	! grep -E 'pmFetch|No PMCD agent|Timeout' "$LAB/$1.out"
}

# errors_reach HARDWARE TOTAL
errors_reach() {
	inject "$EDGE" SymbolErrorCounter="$1"
	wait_for has_seen client "$2"
}

@test "with the SM down at start the local port works, and remote ones once it is up" {
	local line

	line=$(listed "$HOST")
	inject host0:1 SymbolErrorCounter=3
	inject "$HOST" SymbolErrorCounter=4
	sm_stop
	configure local 'interval 1s' "$line"
	agent_start
	becomes port.total.errors.symbol ibsim0:1 3
	becomes port.reachable "$HOST" 0
	has_none port.total.errors.symbol "$HOST"
	contains "$(<"$AGENT_LOG")" 'subnet manager'

	sm_start
	becomes port.total.errors.symbol "$HOST" 4
	never_dropped
}

@test "the SM is killed, restarted and moved" {
	SETTINGS='interval 1s' watch_ports "$EDGE"
	has subnet.sm.lid ibsim0:1 "$(portinfo host0:1 SMLid)"
	becomes subnet.sm.guid ibsim0:1 "$(guid_of host1:1)"
	has subnet.sm.changes ibsim0:1 0
	witness client

	sm_stop
	errors_reach 10 10
	sm_start
	errors_reach 20 20
	sm_stop
	sm_start host7
	becomes subnet.sm.guid ibsim0:1 "$(guid_of host7:1)"
	has subnet.sm.lid ibsim0:1 "$(portinfo host7:1 Lid)"
	has subnet.sm.changes ibsim0:1 1
	errors_reach 30 30
	saw_only client 0 10 20 30
	never_dropped
}

@test "30% loss costs no count, shows in port.mad, and fills no log" {
	local round

	SETTINGS='interval 1s' watch_ports "$EDGE"
	has port.mad.timeouts "$EDGE" 0
	witness client
	sim 'Error "leaf1" 30'
	for round in 1 2 3 4; do
		errors_reach 40000 $((40000 * round))
		becomes port.counters.resets "$EDGE" "$round"
	done
	saw_only client 0 40000 80000 120000 160000
	between 1 "$(value port.mad.timeouts "$EDGE")" "$(value agent.mad.timeouts)"
	between 1 "$(value agent.mad.retries)" "$(value agent.mad.timeouts)"
	between 0 "$(log_count unreachable)" 4
	never_dropped
}

@test "the simulator is frozen for 20 s" {
	local until

	watch_ports "$EDGE" host{6..11}:1
	witness client
	errors_reach 5 5
	kill -STOP "$(pid_of ibsim)"
	for ((until = SECONDS + 21; SECONDS < until;)); do
		agent_answers
		values port.in.bytes >/dev/null
		sleep 0.2
	done
	has_none port.total.errors.symbol "$EDGE"
	kill -CONT "$(pid_of ibsim)"
	errors_reach 9 9
	saw_only client 0 5 9
	logs 1 'host6.* is unreachable'
	eventually logs 1 'host6.* is reachable again'
	never_dropped
}

@test "kill -9 before a Set, and after each MAD that follows it" {
	local agent mads total=0

	export TRIPWIRE=$LAB/wire/armed
	mkdir -m 777 "$LAB/wire"
	cp "$BUILD/tripwire.so" "$LAB"
	AGENT_PRELOAD=$LAB/tripwire.so:$SHIM SETTINGS='interval 200ms' watch_ports "$EDGE"
	for mads in 0 1 2 3; do
		agent=$(agent_pid)
		echo "$mads" >"$TRIPWIRE"
		inject "$EDGE" SymbolErrorCounter=40000
		total=$((total + 40000))
		wait_for has_ended "$agent"
		agent_restart
		becomes port.counters.resets "$EDGE" $((mads + 1))
		has port.total.errors.symbol "$EDGE" "$total"
		hardware_has "$EDGE" SymbolErrorCounter 0
	done
	has port.counters.foreign_resets "$EDGE" 0
}

@test "20 clients at once all see the same totals" {
	local i

	watch_ports "$EDGE"
	for i in {1..20}; do
		witness "client$i"
	done
	inject "$EDGE" SymbolErrorCounter=40000
	becomes port.counters.resets "$EDGE" 1
	for i in {1..20}; do
		wait_for has_seen "client$i" 40000
	done
	inject "$EDGE" SymbolErrorCounter=7
	for i in {1..20}; do
		saw_only "client$i" 0 40000 40007
	done
	never_dropped
}

@test "round trips are counted and timed" {
	local least most

	watch_ports "$HOST"
	least=$(value port.mad.rtt.min "$HOST") most=$(value port.mad.rtt.max "$HOST")
	between 1 "$least" "$most"
	between "$most" "$(value port.mad.rtt.total "$HOST")" 1e9
	between 3 "$(value port.mad.replies "$HOST")" "$(value agent.mad.received)"
	has agent.mad.rejected '' 0
}

own_memory() { awk '$1 == "RssAnon:" { print $2 }' "/proc/$(agent_pid)/status"; }

# exercise FETCHES RELOADS
exercise() {
	local agent metric

	for metric in in.bytes state; do
		same "$(pmval -r -t 0.01msec -s $(($1 / 2)) "infiniband.port.$metric" | grep -cE '^ +([0-9]|"Active)')" $(($1 / 2))
	done
	agent=$(agent_pid)
	# In a shell of its own, as bats is slow to run a command. Signals do not queue.
	# shellcheck disable=SC2016 # for that shell
	timeout 120 bash -c 'for ((i = $(grep -c reloaded "$1"), end = i + $2; i < end; i++)); do
			kill -HUP "$0"
			until (($(grep -c reloaded "$1") > i)); do :; done
		done' "$agent" "$AGENT_LOG" "$2"
}

@test "memory is flat over 100,000 fetches and 1,000 reloads" {
	local before

	! is_sanitized || skip 'a sanitizer holds on to freed memory'
	watch_ports "$EDGE" "$HOST"
	exercise 2000 50
	before=$(own_memory)
	exercise 100000 1000
	# 128 KiB would be little more than a byte for each fetch.
	between 1 "$(own_memory)" $((before + 128)) 'KiB of memory'
}
