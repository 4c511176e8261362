# SPDX-License-Identifier: GPL-2.0-or-later
# The source of pcp-infiniband's samples, and the window on top of it.

load helpers
bats_require_minimum_version 1.5.0

teardown() { lab_end; }

NUMBER=infiniband.port.number

# watch PORT...: starts the agent on just these ports of a small fabric.
watch() {
	configure 'interval 500ms' "$(listed "$@")"
	agent_start
	becomes port.number "$1" "${1#*:}"
}

last_sample_is() { same "$(tail -n 1 "$LAB/reader.out")" "$1"; }

# record NAME: a short archive of the ports' numbers and states.
record() {
	echo "log mandatory on 100 msec { $NUMBER infiniband.port.link.up }" |
		pmlogger -l "$LAB/logger.log" -s 3 "$LAB/$1" 3>&-
}

@test "one sample holds metrics of several domains, of none, and those that the source lacks" {
	lab_init
	fabric 1 1 3
	watch leaf0:2
	run -0 "$BUILD/cli-samples" -s 1 $NUMBER infiniband.nothing infiniband.agent.interval pmcd.agent.status pmcd.version
	same "$output" "${NUMBER}[leaf0:2]=2 infiniband.nothing:lacking infiniband.agent.interval[]=0.5 \
pmcd.agent.status[pmcd]=0 pmcd.agent.status[infiniband]=0 pmcd.version[]=$(pmprobe -v pmcd.version | cut -d '"' -f 2) "
}

@test "instances come and go while a host is read, and top takes in a new port" {
	lab_init
	fabric 1 1 3
	watch leaf0:1
	spawn reader "$BUILD/cli-samples" -t 0.1 $NUMBER
	spawn top pcp-infiniband top --json -t 0.3 -s 1000
	eventually last_sample_is "${NUMBER}[leaf0:1]=1 "
	wait_for test -s "$LAB/top.out"
	keep_rising leaf0:3 x.PortXmitData 100000000
	configure 'interval 500ms' "$(listed leaf0:3)"
	eventually last_sample_is "${NUMBER}[leaf0:3]=3 "
	eventually grep -q '"from":"leaf0:3"' "$LAB/top.out"
}

@test "across a mark record, a number that has passed to another port brings that port's values" {
	lab_init
	fabric 1 1 3
	printf '2 0 2147483647\n0 1 leaf0:1\n' >"${STATE%state}1"
	watch leaf0:1
	record first
	pmcd_stop
	rm "${STATE%state}"*
	printf '2 0 2147483647\n0 1 leaf0:2\n' >"${STATE%state}1"
	sim_free_slots
	watch leaf0:2
	record second
	contains "$(pmdumplog -i "$LAB/first")" '0 or "leaf0:1"'
	contains "$(pmdumplog -i "$LAB/second")" '0 or "leaf0:2"'
	pmlogextract "$LAB/first" "$LAB/second" "$LAB/joined"

	for archive in "$LAB/joined" "$LAB/first,$LAB/second"; do
		same "$("$BUILD/cli-samples" -a "$archive" $NUMBER | uniq | paste -sd '|')" \
			"${NUMBER}[leaf0:1]=1 |break|${NUMBER}[leaf0:2]=2 "
		same "$(pcp-infiniband -a "$archive" topology --json | json '[l["port"] for l in r["links"]]')" "['leaf0:2']"
	done
}
