# SPDX-License-Identifier: GPL-2.0-or-later
# topology's three forms, on one fabric with rails: four groups of six hosts, each with two leaves.

load helpers
bats_require_minimum_version 1.5.0

# Out of the pattern: gpu1 has a third adapter in another group, the host store is on a spine, leaf8
# has no host and one slow uplink, and the cable of gpu18's first adapter is pulled.
setup_file() {
	local n options=(--cable host48:1 leaf4:12 4xHDR --describe host48 'gpu1.example.org mlx5_2'
		--cable host49:1 spine0:10 4xHDR --describe host49 'store mlx5_0'
		--cable leaf8:1 spine0:9 4xHDR --cable leaf8:2 spine1:9 1xSDR --describe spine4 '=1+2,x')

	for n in {0..47}; do
		options+=(--describe "host$n" "gpu$((6 * (n / 12) + n % 6)) mlx5_$((n / 6 % 2))")
	done
	lab_init
	fabric 8 5 6 "${options[@]}"
	discover 'interval 500ms'
	eventually has_count port.in.bytes 184
	sim 'Unlink "leaf6"[1]'
	eventually says 'down: ' health
	eventually says 'degraded: ' health
}

teardown_file() { lab_end; }

@test "the plan has ibnetdiscover's cables once each, and a formula stays text" {
	local ours='import csv, sys
for r in csv.DictReader(sys.stdin):
    ends = [r[end + "GUID"] + " " + r[end + "Port"] for end in ("Start", "End")]
    print(*ends, r["Speed"] or "none")
    print(*ends[::-1], r["Speed"] or "none")'

	pcp-infiniband topology --format csv >"$LAB/plan.csv" 2>"$LAB/warnings"
	contains "$(<"$LAB/warnings")" 'lacks 1 cable that is not up'
	same "$(python3 -c "$ours" <"$LAB/plan.csv" | sort)" \
		"$(their_cables | awk '{ print $1, $2, $6, $7, $5 == "HDR" ? 200000 : "none" }' | sort)"
	same "$(grep -cF "\"'=1+2,x\"" "$LAB/plan.csv") $(grep -cE '(^|,)"?=' "$LAB/plan.csv")" '8 0'
	run -2 pcp-infiniband topology --format xml
	contains "$output" 'takes dot, csv or slurm'
}

# In a network namespace of its own, since slurmctld listens on every address.
ask_slurm() {
	local slurm=$TOOLS/slurmctld plugins

	plugins=$(echo "$slurm"/usr/lib/*/slurm-wlm)
	export SLURM_CONF=$LAB/slurm.conf LD_LIBRARY_PATH=$plugins
	printf '%s\n' ClusterName=lab 'SlurmctldHost=localhost(127.0.0.1)' AuthType=auth/none CredType=cred/none \
		"PluginDir=$plugins" "StateSaveLocation=$LAB/slurm" "SlurmctldPidFile=$LAB/slurm.id" MailProg=/bin/true \
		"SlurmctldLogFile=$LAB/slurm.log" TopologyPlugin=topology/tree 'NodeName=gpu[0-23],store' \
		"SlurmUser=$(id -un)" 'PartitionName=all Nodes=ALL' >"$SLURM_CONF"
	# Else it would ask the resolver for each node.
	sed -i "/^NodeName/s/\$/ NodeAddr=$(printf '127.0.0.1,%.0s' {0..23})127.0.0.1/" "$SLURM_CONF"
	ip link set lo up
	# With only 127.0.0.1, getaddrinfo() holds that there is no IPv4.
	ip address add 127.0.0.2/8 dev lo
	# Some releases refuse to start under the name that Debian gives the program.
	ln -s "$slurm"/usr/sbin/slurmctld* "$LAB/slurmctld"
	spawn slurmctld "$LAB/slurmctld" -D
	# scontrol exits with 0 also when it gets no answer.
	wait_for sh -c "'$slurm/usr/bin/scontrol' show topology | grep . >'$LAB/tree'"
	stop slurmctld KILL
}

@test "Slurm accepts the topology.conf, and finds each group of hosts under one leaf" {
	local first refusal unshare=(unshare -n)

	[ -d "$TOOLS/slurmctld" ] || skip 'needs slurmctld: run qa/lab/setup test'
	[ "$(id -u)" = 0 ] || unshare+=(--map-current-user --keep-caps)
	refusal=$("${unshare[@]}" true 2>&1) || skip "needs a private network namespace: $refusal"
	pcp-infiniband topology --format slurm >"$LAB/topology.conf"
	"${unshare[@]}" bash -ec ". '$ROOT/qa/lab/lab.sh'; $(declare -f ask_slurm); ask_slurm" || { cat "$LAB/slurmctld.out" && false; }
	# Older releases of Slurm repeat a leaf's hosts one by one.
	for first in 0 6 12 18; do
		sed -i "s/=$(seq -s , -f gpu%g $first $((first + 5)))\b/=gpu[$first-$((first + 5))]/" "$LAB/tree"
	done
	same "$(sed -E 's/ (LinkSpeed|Switches)=[^ ]*//g; s/ +$//' "$LAB/tree")" "$(printf 'SwitchName=%s\n' \
		'leaf0 Level=0 Nodes=gpu[0-5]' 'leaf2 Level=0 Nodes=gpu[6-11]' 'leaf4 Level=0 Nodes=gpu[12-17]' \
		'leaf6 Level=0 Nodes=gpu[18-23]' 'spine0_hosts Level=0 Nodes=store' '1_2_x Level=1 Nodes=gpu[0-23],store')"
	run ! grep -iE 'error.*(switch|topology)|warning' "$LAB/slurm.log"
}

# columns OPTION...: from left to right, the first words of the boxes that Graphviz puts there.
columns() {
	pcp-infiniband topology "$@" | dot -Tjson | json '" | ".join(" ".join(n["label"].split("\\n")[0].split()[0]
		for n in sorted(r["objects"], key=lambda n: -float(n.get("pos", "0,0").split(",")[1]))
		if n.get("pos", "").startswith(f"{x:g},"))
		for x in sorted({float(n["pos"].split(",")[0]) for n in r["objects"] if "pos" in n}))'
}

@test "a dense picture has a column for each tier, in order, and counts uplinks" {
	same "$(columns --fold 1)" "=1+2,x $(echo spine{0..3}) | $(echo leaf{0..8}) | gpu18"
	pcp-infiniband topology --fold 1 | dot -Tsvg >"$LAB/picture.svg"
	same "$(grep -c '+ 6 hosts, 5 uplinks' "$LAB/picture.svg") $(grep -c '>2 uplinks' "$LAB/picture.svg")" '6 1'
	same "$(grep -cE '>(down|degraded): ' "$LAB/picture.svg")" 2
}
