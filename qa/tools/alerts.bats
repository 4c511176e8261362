# SPDX-License-Identifier: GPL-2.0-or-later
# The shipped rules and views, each with the tool that reads it.

load helpers

teardown() { lab_end; }

declare -gA TITLE=([link_down]='link down' [degraded]='link degraded' [flapping]='link flapping' [errors]='link errors'
	[congestion]='link congested' [saturation]='counter saturated' [stale]='data stale' [damaged]='packets damaged')

modify() { pmieconf -r "$LAB/rules" -f "$LAB/pmie.conf" modify "$@"; }

# Runs the rules as pmieconf writes them, printing in place of logging to syslog.
pmie_start() {
	mkdir "$LAB/rules"
	cp -rL /etc/pcp/pmieconf/global "$LAB/rules"
	cp -r "$ROOT/share/pmieconf" "$LAB/rules/infiniband"
	modify global delta 0.5sec
	modify global holdoff 0sec
	modify infiniband.stale threshold 5
	sed -i 's/-> syslog /-> print /' "$LAB/pmie.conf"
	echo 'delta = 0.5 sec; infiniband.agent.interval > 0 -> print "round";' >>"$LAB/pmie.conf"
	spawn pmie stdbuf -oL pmie -c pmie.conf
}

pmie_rounds() { (($(grep -c round "$LAB/pmie.out") >= $1)); }
fired() { grep -q "InfiniBand ${TITLE[$1]}.*\\[$2\\]" "$LAB/pmie.out" || fail "no $1 at $2 in:" "$(tail "$LAB/pmie.out")"; }

# fires RULE INSTANCE COMMAND...: only after the command.
fires() {
	same "$(grep -c "InfiniBand ${TITLE[$1]}" "$LAB/pmie.out")" 0 "$1 before its fault"
	"${@:3}"
	eventually fired "$1" "$2"
}

@test "each pmie rule is quiet until its own fault, and then names the port" {
	start --cable host4:1 leaf1:2 1xSDR
	printf 'exclude %s\n' 'host4*' leaf1:2 >>"$CONFIG"
	eventually has_count port.in.bytes 18
	pmie_start
	wait_for pmie_rounds 4
	same "$(grep -c InfiniBand "$LAB/pmie.out")" 0 'alerts on a healthy fabric'
	fires errors leaf0:3 keep_rising leaf0:3 SymbolErrorCounter 2
	fires damaged leaf0:2 keep_rising leaf0:2 PortRcvErrors 1
	fires congestion spine0:1 keep_rising spine0:1 PortXmitWait 5000000
	fires flapping leaf1:4 keep_rising leaf1:4 LinkDownedCounter 1
	fires saturation leaf1:1 inject leaf1:1 LocalLinkIntegrityErrors=15
	fires degraded leaf1:2 sed -i /^exclude/d "$CONFIG"
	fires link_down leaf1:5 sim 'Unlink "leaf1"[5]'
	fires stale host5_mlx5_0:1 sim 'Error "host5"[1] 100'
}

@test "pmlogconf logs errors and link state by default, and traffic on request" {
	start
	log_start
	stop logger
	pminfo -a "$LAB/archive" infiniband >"$LAB/names"
	grep -q 'errors.symbol$' "$LAB/names"
	grep -q 'peer.instance$' "$LAB/names"
	same "$(grep -c bytes "$LAB/names")" 0
	same "$(grep -ciE 'warning|error:' "$LAB/logger.log")" 0 "$(cat "$LAB/logger.log")"
	grep -q '^#+ infiniband/traffic:n:' "$LAB/logger.conf"
	sed -n 's/^\t//p' "$ROOT"/share/pmlogconf/* | xargs pminfo >/dev/null
}

@test "the derived metrics, and the views of pmrep and pmchart" {
	local view

	start
	inject leaf0:3 SymbolErrorCounter=4321
	log_start traffic
	keep_rising leaf0:4 x.PortXmitData 100000000
	samples 8
	stop logger
	PCP_DERIVED_CONFIG=$ROOT/share/derived/infiniband.conf pmrep -a "$LAB/archive" -t 0.5 -H -P 9 -o csv -i leaf0:4 \
		infiniband.{util.out,port.out.bytes} >"$LAB/csv"
	between 24.99e9 "$(awk -F , '$3 > 1e9 { printf "%.0f", $3 / $2; exit }' "$LAB/csv")" 25.01e9 "$(<"$LAB/csv")"

	pmrep -c "$ROOT/share/pmrep/infiniband.conf" -t 0.3 -s 2 :infiniband | grep -E 'leaf0:4 +200 +[0-9.]+ +[0-9]{3}'
	pmrep -c "$ROOT/share/pmrep/infiniband.conf" -s 1 :infiniband-errors | grep -E 'leaf0:3 +1 +0 +0 +4321 '
	echo 'log mandatory on 100 msec { infiniband }' | pmlogger -l "$LAB/logger.log" -s 3 "$LAB/all" 3>&-
	for view in "$ROOT"/share/pmchart/*; do
		chart -a "$LAB/all" -t 0.1 -c "$view" -o "$LAB/chart.png"
		same "[$(grep -iE 'error|warning|cannot' "$LAB/pmchart.out")]" '[]'
		grep -qa PNG "$LAB/chart.png"
		rm "$LAB/chart.png"
	done
}

prometheus_has() {
	python3 - "$PROMETHEUS" "$1" <<'END'
import json, sys, urllib.parse, urllib.request
url = f"http://{sys.argv[1]}/api/v1/query?" + urllib.parse.urlencode({"query": sys.argv[2]})
reply = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url)
sys.exit(not json.load(reply)["data"]["result"])
END
}

@test "Prometheus scrapes pmproxy, sees the peer labels, and raises an alert" {
	local proxy name

	start
	sim 'Unlink "leaf1"[2]'
	becomes port.link.lost leaf1:2 1
	proxy=$(free_port) PROMETHEUS=127.0.0.1:$(free_port)
	printf '[%s]\nenabled = false\n' redis keys discover pmsearch pmseries >"$LAB/pmproxy.conf"
	spawn pmproxy pmproxy -f -A -U "$(id -un)" -c "$LAB/pmproxy.conf" -h 127.0.0.1 -r "$(free_port)" \
		-i 127.0.0.1 -p "$proxy" -s "$LAB/pmproxy.socket" -l pmproxy.log
	{
		echo "rule_files: ['$ROOT/share/prometheus/infiniband.rules.yml']"
		echo 'global: {scrape_interval: 1s, evaluation_interval: 1s}'
		sed -n "/^    scrape_configs:/,/^\$/ { s/^    //; s/COLLECTOR:44322/127.0.0.1:$proxy/; p }" "$ROOT/docs/alerts.md"
	} >"$LAB/prometheus.yml"
	spawn prometheus "$TOOLS/prometheus/usr/bin/prometheus" --config.file prometheus.yml \
		--storage.tsdb.path tsdb --web.listen-address "$PROMETHEUS"
	eventually prometheus_has 'ALERTS{alertname="InfiniBandLinkDown", instname="leaf1:2", peer_node="host4 mlx5_0", peer_port="1"}'
	# On a busy machine a scrape may time out, and its series are gone until the next.
	while read -r name; do
		wait_for prometheus_has "$name" || fail "the rules use $name, which the scrape lacks"
	done < <(grep -o 'infiniband_[a-z_]*' "$ROOT/share/prometheus/infiniband.rules.yml" | sort -u)
}

@test "promtool's tests of the rules pass" {
	PATH=$TOOLS/prometheus/usr/bin:$PATH promtool test rules "$BATS_TEST_DIRNAME/prometheus-rules.yml"
}
