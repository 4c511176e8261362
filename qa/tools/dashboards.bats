# SPDX-License-Identifier: GPL-2.0-or-later
# The queries of Grafana's dashboards, on a real Prometheus that scrapes the demo's fabric as the guide says.

load helpers
load ../lab/scene.sh

# The guide's jobs, each second.
guide_jobs() {
	sed -n "/^    scrape_configs:/,/^\$/ { /scrape_/d; s/^    //; s/COLLECTOR:44322/$PMPROXY/; p }" "$ROOT/docs/guide/alerts.md"
}

# The collector is scraped twice, so the dashboards see a pair. The one called "large" leaves the ports out.
prometheus_start() {
	pmproxy_start
	PROMETHEUS=127.0.0.1:$(free_port)
	export PMPROXY PROMETHEUS
	{
		printf '%s\n' 'global: {scrape_interval: 1s}' scrape_configs:
		guide_jobs
		guide_jobs | awk '/job_name:/ { job = $3; sub(job, job "-large") } { sub(/,infiniband.port[a-z.,]*/, ""); print }
			/targets:/ { print "        labels: {instance: large, job: " job "}" }'
	} >"$LAB/prometheus.yml"
	spawn prometheus "$TOOLS/prometheus/usr/bin/prometheus" --config.file prometheus.yml \
		--storage.tsdb.path tsdb --web.listen-address "$PROMETHEUS"
}

# As patterns, "spine." would match spine0 and "gpu.1" would match gpux1.
setup_file() {
	scene_fabric --describe spine1 spine. --describe leaf0 "MF0;it's (a|b)\\:U1" \
		--describe host2 'gpu.1 mlx5_0' --describe host6 'gpu.1 mlx5_1' --describe host7 'gpux1 mlx5_0' \
		--describe host10 "o'd\`d(+ mlx5_0"
	prometheus_start
	scene_faults
	eventually shows fabric 'The fabric' Critical
	eventually shows switch 'Ports/E' '*' switch=leaf2
	inject leaf2:1 PortRcvErrors=900 PortXmitDiscards=900
}

teardown_file() { lab_end; }

ask() { "$BATS_TEST_DIRNAME/dashboards" "$PROMETHEUS" "${FOLDER:-$ROOT/share/grafana}/$1.json" "${@:2}"; }

# shows DASHBOARD TITLE PATTERN [VARIABLE=VALUE...]
shows() {
	local got

	got=$(ask "$1" show "$2" "${@:4}") || return
	# shellcheck disable=SC2053 # a pattern
	[[ $got == $3 && ($got != nothing || $3 == nothing) ]] || fail "$2 of $1" "     got: $got" "expected: $3"
}

# about VALUE DASHBOARD TITLE LABELS [VARIABLE=VALUE...]: the series with these labels has it, within a fifth.
about() {
	between "$(($1 * 8 / 10))e${SCALE:-0}" "$(ask "$2" show "$3" "${@:5}" | tr ';' '\n' | sed -n "s/^ *$4 //p")" \
		"$(($1 * 12 / 10))e${SCALE:-0}" "$3"
}

# On a busy machine a scrape may time out, and its series are gone until the next. So all of these are awaited.
@test "every query of every panel and variable gives series" {
	eventually ask fabric check
	eventually ask switch check switch=leaf2
	eventually ask host check host=host9
}

@test "so does each that needs no port, where ports are not scraped" {
	local large=(collector=large without=infiniband_port_)

	eventually ask fabric check "${large[@]}"
	eventually ask switch check switch=leaf2 "${large[@]}"
	eventually ask host check host=host9 "${large[@]}"
	shows host Rails nothing host=host9 collector=large
}

@test "a misspelt metric or label fails that check, even inside an or" {
	FOLDER=$BATS_TEST_TMPDIR
	cp "$ROOT"/share/grafana/* "$FOLDER"
	sed -i 's/or infiniband_health_doubts/or infinibnd_health_doubts/; s/, job=/, jbo=/' "$FOLDER/host.json"
	run ask host check host=host9
	same "$status" 1
	contains "$output" 'The fabric: no metric infinibnd_health_doubts'
	contains "$output" 'The fabric: no label jbo on up'
}

@test "the panels show what was done to the fabric, once for a pair" {
	# The dead leaf and the flapping link.
	eventually shows fabric Critical 2
	eventually shows fabric Acknowledged 1
	eventually shows fabric 'Silent collectors' 0
	eventually shows fabric 'Open findings' 'degraded host5 leaf1:2 leaf1 -1;*errors host9 leaf2:2 leaf2 1;*switch_down leaf3 leaf3 2'
	eventually shows switch 'Open findings' 'flapping leaf1:6 2' switch=spine.
	eventually shows switch 'Its hosts' 'gpu.1 1; gpux1 1; host4 1; host5 1' switch=leaf1
	eventually shows host Rails/B 'host5 mlx5_0 leaf1 2 1 50000000000' host=host5
	# Behind the dead leaf, nothing is known of a link.
	eventually shows host 'Its switches' 'leaf3 1' host=host12
	shows host Rails nothing host=host12
	# host8 sends 12 GB/s on a link of 25.
	SCALE=9 eventually about 96 host Sent 'host8 mlx5_0 1' host=host8
	SCALE=-2 eventually about 48 switch 'Use, receiving' 1 switch=leaf2
	SCALE=3 eventually about 937500 host 'The fabric waits for the host' 'host3 mlx5_0 1' host=host3
}

@test "a name with quotes or the signs of a pattern chooses its own ports, and no others" {
	eventually shows switch switch 'MF0_it_s_a_b_U1; leaf1; leaf2; leaf3; spine.; spine0'
	eventually shows switch Ports 'MF0*U1 6 1 1; leaf1 6 2 1; leaf2 6 3 1; leaf3 6 4 0' switch=spine.
	eventually shows host 'Its switches' 'MF0_it_s_a_b_U1 1; leaf1 1' host=gpu.1
	eventually shows switch 'Its hosts' 'gpu.1 1; host0 1; host1 1; host3 1' switch=MF0_it_s_a_b_U1
	eventually shows host host '*; o_d_d'
	eventually shows host Rails "o'd\`d(+ mlx5_0 leaf2 3 1 1" host=o_d_d
}

@test "a stale scrape and an agent that has gone are no verdict, and no count of 0" {
	local title

	eventually shows fabric 'The fabric' 'Collector silent' later=200
	kill -KILL "$(agent_pid)"
	eventually shows fabric 'Silent collectors' 2
	shows fabric 'The fabric' 'Collector silent'
	eventually shows fabric Collectors "$PMPROXY -1; large -1"
	for title in Critical Warnings 'Links not judged'; do
		eventually shows fabric "$title" nothing
	done
}

# verdict_case VERDICT COLLECTOR...: a test for promtool. A collector is "never", or the metrics of health that
# are not 0, as in "unjudged=3,links=0". With "stale" among them, its last scrape was 4 minutes ago.
# It takes the panel's query and the codes of its verdicts from $query and $codes.
verdict_case() {
	local collector metric value scrapes n=0

	printf '  - name: "%s"\n    interval: 1m\n    input_series:\n' "$*"
	for collector in "${@:2}"; do
		echo "      - {series: 'up{job=\"infiniband\", instance=\"$((++n))\"}', values: 1x5}"
		[ "$collector" != never ] || continue
		[[ $collector == *stale* ]] && scrapes=1 || scrapes=5
		for metric in links critical warning acknowledged unjudged unread doubts; do
			[[ $collector,links=9 =~ $metric=([0-9]+) ]] && value=${BASH_REMATCH[1]} || value=0
			echo "      - {series: 'infiniband_health_$metric{job=\"infiniband\", instance=\"$n\"}', values: ${value}x$scrapes}"
		done
	done
	printf '    promql_expr_test: [{expr: %s, eval_time: 5m, exp_samples: [{labels: "{}", value: %s}]}]\n' "$query" "${codes[$1]}"
}

@test "the verdict is healthy only if every collector is heard and has judged all" {
	local file=$ROOT/share/grafana/fabric.json query code text
	local -A codes

	query=$(json 'json.dumps(r["panels"][0]["targets"][0]["expr"].replace("${collector:regex}", ".+"))' <"$file")
	while read -r code text; do
		codes[$text]=$code
	done < <(json '"\n".join(code + " " + shown["text"]
		for code, shown in r["panels"][0]["fieldConfig"]["defaults"]["mappings"][0]["options"].items())' <"$file")
	{
		echo tests:
		verdict_case Healthy sound sound
		verdict_case 'No fault in these shards' unjudged=3 unjudged=4
		verdict_case 'Only acknowledged faults' sound acknowledged=1
		verdict_case 'Cannot tell' acknowledged=1 unjudged=1,unread=1
		verdict_case 'Cannot tell' sound doubts=4
		verdict_case 'Cannot tell' links=0
		verdict_case Warning warning=1 doubts=1
		verdict_case Critical warning=1 critical=1
		verdict_case 'Collector silent' sound stale
		verdict_case 'Collector silent' sound never
		verdict_case 'Collector silent'
	} >"$LAB/verdicts.yml"
	"$TOOLS/prometheus/usr/bin/promtool" test rules "$LAB/verdicts.yml"
}

# Grafana's own thresholds begin with green.
@test "all dashboards have that one verdict, and only Healthy is green" {
	python3 - "$ROOT"/share/grafana/*.json <<'END'
import json, sys
verdicts = []
for path in sys.argv[1:]:
    for panel in json.load(open(path))["panels"]:
        defaults = panel["fieldConfig"]["defaults"]
        assert "thresholds" in defaults or defaults["color"]["mode"] in ("fixed", "palette-classic"), panel["title"]
        if panel["title"] in ("The fabric", "The verdict over time"):
            verdicts.append(json.dumps([panel["targets"][0]["expr"], defaults["mappings"]]))
            assert defaults["mappings"][0]["options"].pop("0")["text"] == "Healthy"
        assert "green" not in json.dumps(panel["fieldConfig"]), panel["title"]
assert len(verdicts) == 4 and len(set(verdicts)) == 1
END
}
