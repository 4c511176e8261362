# SPDX-License-Identifier: GPL-2.0-or-later
# --hosts: what a job's paths went through, live and from archives. All tests share one history.
#
# The job runs on host0 (leaf0) and host2 (leaf1). spine0 and spine1 reach all three leaves, and
# spine2 only leaf1 and leaf2, so it lies on no shortest path of the job.
# shellcheck disable=SC2154 # run sets $stderr

load helpers
bats_require_minimum_version 1.5.0

JOB='host[0,2]'
# What the faults leave inside the job's paths, worst first.
INSIDE=('switch_down spine1' 'down leaf1:3 spine0:2' 'errors host2_mlx5_0:1 leaf1:1')

# group NAME PERIOD: one of pmlogconf's, as pmlogger's config.
group() { echo "log mandatory on $2 { $(grep '^[[:space:]]*infiniband' "$ROOT/share/pmlogconf/$1") }"; }

# log_to NAME: pmlogger, on the config from standard input.
log_to() {
	cat >"$LAB/$1.conf"
	spawn "$1" pmlogger -c "$1.conf" -l "$1.log" "$1"
	wait_for pminfo -a "$LAB/$1" infiniband.health.links >/dev/null 2>&1
}

# fault COUNT COMMAND: does that in the simulator, and waits for that many open findings.
fault() {
	sim "$2"
	eventually has_count finding.severity "$1"
}

lid_of() { ib ibnetdiscover -p | awk -v name="'$1" '$1 == "CA" && index($0, name " mlx5_0") { print $2; exit }'; }

setup_file() {
	lab_init
	fabric 3 2 2 --cable leaf1:5 spine2:1 4xHDR --cable leaf2:5 spine2:2 4xHDR
	discover 'interval 500ms'
	eventually has_count port.in.bytes 28
	eventually finds 0
	ib ibtracert "$(lid_of host0)" "$(lid_of host2)" >"$LAB/route"
	pcp-infiniband --json --hosts "$JOB" >"$LAB/sound.json"
	# The last two are as a site may log them itself, with the cabling in the ports' metrics or not at all.
	log_to large < <(group findings '200 msec')
	log_to rows < <(group names '1 hour' && group findings '200 msec' | grep -v topology)
	log_to bare < <(group findings '200 msec' | sed 's/infiniband.topology.changes//')
	log_start traffic

	fault 1 'Unlink "leaf1"[3]'
	fault 0 'ReLink "leaf1"[3]'
	fault 1 'Unlink "leaf2"[3]'
	fault 0 'ReLink "leaf2"[3]'
	fault 1 'Unlink "spine2"'
	eventually finds 1 'switch_down spine2'
	fault 0 'ReLink "spine2"'
	eventually finds 0
	inject host2:1 PortRcvErrors=25
	inject host3:1 PortRcvErrors=40
	eventually has_count finding.severity 2
	sim 'Unlink "spine1"'
	eventually finds 1 'switch_down spine1' 'errors host3_mlx5_0:1 leaf1:2' 'errors host2_mlx5_0:1 leaf1:1'
	all_judged
	samples 4
	stop logger
	stop large
	stop rows
	stop bare
}

teardown_file() { lab_end; }

# paths OPTION...: each link in the scope, with its share.
paths() { pcp-infiniband --json "$@" | json '", ".join(sorted(" ".join(sorted([l["port"], l["peer"]]) + [l["share"]]) for l in r["paths"]))'; }

@test "the scope is the hosts' links and the shortest paths, and holds the route that ibtracert gives" {
	local hops

	same "$(paths --hosts "$JOB")" "host0_mlx5_0:1 leaf0:1 own, host2_mlx5_0:1 leaf1:1 own, leaf0:3 spine0:1 shared, leaf0:4 spine1:1 shared, leaf1:3 spine0:2 shared, leaf1:4 spine1:2 shared"
	same "$(paths --hosts 'HOST[0-1]')" "host0_mlx5_0:1 leaf0:1 own, host1_mlx5_0:1 leaf0:2 own"
	same "$(paths --hosts host4)" "host4_mlx5_0:1 leaf2:1 own"
	# Each hop names the port that it arrives at.
	hops=$(sed -n 's/^\[[0-9]*\] -> .*}\[\([0-9]*\)\] lid [^ ]* "\(.*\)"$/\2:\1/p' "$LAB/route" | tr ' ' _)
	same "$(wc -w <<<"$hops")" 4 "$(cat "$LAB/route")"
	same "$(json "set('''$hops'''.split()) - {l[end] for l in r['paths'] for end in ('port', 'peer')}" <"$LAB/sound.json")" 'set()'
	same "$(json 'r["healthy"], r["links"], r["hosts"]' <"$LAB/sound.json")" '(True, 6, 2)'
}

@test "an archive shows exactly the faults within the paths, whichever metrics have its cabling" {
	local archive

	for archive in archive large rows; do
		contains "$(pcp-infiniband -a "$LAB/$archive")" 'switch_down: spine2'
		finds 1 "${INSIDE[@]}" -- -a "$LAB/$archive" --hosts "$JOB"
	done
	same "$(pcp-infiniband -a "$LAB/archive" --hosts "$JOB" --json | json '[(f["share"], f["until"] is None) for f in r["findings"]], len(r["sick"])')" \
		"([('shared', True), ('shared', False), ('own', True)], 4)"
	says '(shared), from ' -a "$LAB/archive" --hosts "$JOB"
	says '2 hosts, with 2 own links and 4 shared' -a "$LAB/archive" --hosts "$JOB"
	fits -a "$LAB/archive" --hosts "$JOB"
	finds 1 "${INSIDE[0]}" "${INSIDE[2]}" -- -a "$LAB/large" --hosts "$JOB" -S -0.3sec
	finds 0 -- -a "$LAB/large" --hosts 'host[0-1]'
	run -2 --separate-stderr pcp-infiniband -a "$LAB/bare" --hosts "$JOB"
	contains "$stderr" 'log infiniband.topology.changes'
	same "$(pcp-infiniband topology -a "$LAB/large" --hosts "$JOB" --json | json 'len(r["links"])')" 6
}

@test "--since shows what has healed, and nothing from before" {
	finds 1 "${INSIDE[@]}" -- --hosts "$JOB" --since 1h
	finds 1 "${INSIDE[0]}" "${INSIDE[2]}" -- --hosts "$JOB"
	eventually finds 1 "${INSIDE[0]}" "${INSIDE[2]}" -- --hosts "$JOB" --since 1s
	same "$(pcp-infiniband --json -a "$LAB/archive" --since 1s | json 'round(r["end"] - r["start"], 3)')" 1.0
}

@test "events, worst, top and topology keep to the paths" {
	local job=(--json -a "$LAB/archive" --hosts "$JOB")

	same "$(pcp-infiniband events "${job[@]}" | json 'sorted({(e["cause"], e["share"]) for e in r["events"] if e["kind"] == "began"})')" \
		"[('down', 'shared'), ('errors', 'own'), ('switch_down', 'shared')]"
	run ! grep -E 'spine2|host3|leaf2:3' <(pcp-infiniband events "${job[@]}")
	same "$(pcp-infiniband worst "${job[@]}" | json '[(l["errors"], l["share"]) for l in r["links"] if l["errors"]]')" "[(25, 'own')]"
	same "$(pcp-infiniband worst "${job[@]}" --since 1h | json '[(l["errors"], l["share"]) for l in r["links"] if l["errors"]]')" "[(25, 'own')]"
	says '12 ports' top "${job[@]:1}"
	same "$(pcp-infiniband topology "${job[@]}" | json 'len(r["links"]), sorted(n["name"].split()[0] for n in r["nodes"])')" \
		"(6, ['host0', 'host2', 'leaf0', 'leaf1', 'spine0', 'spine1'])"
}

@test "a host that is not in the fabric is named, and the job is not called healthy" {
	finds 2 -- -a "$LAB/large" --hosts 'host[0-1],rack[1-2]n[08-09]'
	says 'no adapter of 4 hosts: rack1n08 rack1n09 rack2n08 ...' -a "$LAB/large" --hosts 'host[0-1],rack[1-2]n[08-09]'
	finds 0 -- -a "$LAB/large" --hosts $'host0\nhost1 host0\n'
	run -2 --separate-stderr pcp-infiniband --hosts leaf0
	contains "$stderr" 'no adapter of 1 host: leaf0'
}

@test "a list that cannot be read is refused, with the cause" {
	local each

	for each in 'gpu[1-2=brackets do not match' 'gpu1]=brackets do not match' 'gpu[2-1]=rising ranges' \
		'gpu[]=rising ranges' 'gpu[1,a]=rising ranges' ',=names no host' 'g[0-999999999]=more than 100000' \
		'a[1-1000]b[1-1000]=more than 100000' "$(printf 'x%.0s' {1..255})[1]=longer than 255"; do
		run -2 --separate-stderr pcp-infiniband --hosts "${each%=*}"
		contains "$stderr" "${each#*=}"
	done
}
