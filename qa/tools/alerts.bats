# SPDX-License-Identifier: GPL-2.0-or-later
# The shipped rules and views, each with the tool that reads it.

load helpers

teardown() { lab_end; }

# The rules that pass findings on, by their titles.
declare -gA TITLE=([link_down]='link down' [degraded]='link degraded' [flapping]='link flapping' [errors]='link errors'
	[congestion]='link congested' [saturation]='counter saturated'
	[sm_down]='subnet manager down' [other]=fault)

control() { pmstore -h "unix:$PMCD_SOCKET" "infiniband.control.$1" "$2" >/dev/null; }
modify() { pmieconf -r "$LAB/rules" -f "$LAB/pmie.conf" modify "$@"; }

# pmie_start [SETTING...]: runs the rules as pmieconf writes them, printing in place of logging to
# syslog. A setting is a line that pmieconf has saved, such as "infiniband.stale threshold = 1".
pmie_start() {
	mkdir "$LAB/rules"
	cp -rL /etc/pcp/pmieconf/global "$LAB/rules"
	cp -r "$ROOT/share/pmieconf" "$LAB/rules/infiniband"
	{
		echo "// pmieconf-pmie 1 $LAB/rules"
		printf '// 1 %s\n' 'infiniband.stale threshold = 600' 'infiniband.doubt threshold = 600' "$@"
		printf '// end\n//\n'
	} >"$LAB/pmie.conf"
	modify global delta 0.5sec
	pmie_run
}

pmie_run() {
	sed -E 's/(->|&) syslog /\1 print /' "$LAB/pmie.conf" >"$LAB/printing.conf"
	echo 'delta = 0.5 sec; infiniband.agent.interval > 0 -> print "round";' >>"$LAB/printing.conf"
	: >"$LAB/pmie.out"
	spawn pmie stdbuf -oL pmie -c printing.conf
	pmie_rounds 2
}

round_count() { grep -c ': round$' "$LAB/pmie.out" || true; }
has_rounds() { (($(round_count) >= $1)); }
pmie_rounds() { wait_for has_rounds $(($(round_count) + $1)); }

# Each alert so far, on one line.
alerts() { sed -n 's/@[^ []*//g; s/ "[^"]*" *//g; s/ *$//; s/.*: InfiniBand //p' "$LAB/pmie.out" | LC_ALL=C sort | paste -sd ';'; }
has_alerts() { same "[$(alerts)]" "[$1]" "alerts, with $(grep -v 'InfiniBand\|round$' "$LAB/pmie.out")"; }

# alerts_are TEXT: since the last call, once pmie has had its turns.
alerts_are() {
	pmie_rounds 3
	has_alerts "$1"
	: >"$LAB/pmie.out"
}

has_finding() { instances finding.severity | grep -qE "(^| )$1( |\$)"; }

# fires RULE FINDING COMMAND...: the command raises this one alert, once.
fires() {
	"${@:3}"
	PATIENCE=120 wait_for has_finding "$2"
	alerts_are "${TITLE[$1]} [$2]"
}

@test "each finding raises one pmie rule once, whatever else is open" {
	start --cable host4:1 leaf1:2 1xSDR
	echo 'limit errors 100' >>"$CONFIG"
	pmie_start
	fires degraded leaf1:2::degraded true
	fires errors leaf0:3::errors inject leaf0:3 SymbolErrorCounter=900 PortRcvErrors=900
	fires other leaf0:2::discards inject leaf0:2 PortXmitDiscards=900
	fires flapping leaf1:4::flapping inject leaf1:4 LinkDownedCounter=3
	fires saturation leaf1:1::saturated inject leaf1:1 LocalLinkIntegrityErrors=15
	fires link_down leaf1:5::down sim 'Unlink "leaf1"[5]'
	fires link_down host2::host_down sim 'Unlink "host2"'
	fires sm_down ibsim0:1::sm_down sm_stop
	alerts_are ''
}

@test "a dead leaf is one alert of pmie, and one more if it outlasts an acknowledgement" {
	start
	all_judged
	pmie_start 'infiniband.stale threshold = 3'
	has_alerts ''
	sim 'Unlink "leaf1"'
	wait_for has_finding leaf1::switch_down
	# Long enough for the rule on unjudged links to have its two samples.
	pmie_rounds 14
	grep -q 'leaf1::switch_down]@[^ ]* "check its power' "$LAB/pmie.out"
	alerts_are 'link down [leaf1::switch_down]'
	control ack leaf1
	alerts_are ''
	control unack leaf1
	alerts_are 'link down [leaf1::switch_down]'
}

lacks_finding() { ! has_finding "$1"; }

@test "an outage between two samples of pmie is an alert, each time, unless it is acknowledged" {
	local alert

	start
	all_judged
	echo 'limit drops 8' >>"$CONFIG"
	pmie_start
	for alert in 'link down [leaf1:5::down]' 'link down [leaf1:5::down]' ''; do
		kill -STOP "$(pid_of pmie)"
		sim 'Unlink "leaf1"[5]'
		wait_for has_finding leaf1:5::down
		[ -n "$alert" ] || control ack leaf1:5
		sim 'ReLink "leaf1"[5]'
		wait_for lacks_finding leaf1:5::down
		kill -CONT "$(pid_of pmie)"
		alerts_are "$alert"
	done
}

@test "what an older release's pmieconf has saved holds no finding back" {
	start
	inject leaf0:3 PortRcvErrors=900
	wait_for has_finding leaf0:3::errors
	pmie_start 'infiniband.errors threshold = 100000' 'infiniband.damaged threshold = 0.033' \
		'global holdoff = "1 hour"'
	alerts_are 'link errors [leaf0:3::errors]'
	fires errors leaf1:3::errors inject leaf1:3 PortRcvErrors=900
}

@test "congestion is passed on" {
	start
	echo 'limit congestion 1' >>"$CONFIG"
	pmie_start
	fires congestion leaf0:4::congested keep_rising spine0:1 PortXmitWait 5000000
}

@test "a port's name stays text in pmie's shell actions, and names the same finding everywhere" {
	local name="rack'7;\$(>ran)|%41" finding='rack%277%3B%24%28%3Eran%29%7C%2541::errors'

	start
	echo "$name $(guid_of leaf0:3) 3 via ibsim0:1" >>"$CONFIG"
	becomes port.number "$name" 3
	pmie_start
	stop pmie
	modify global user_action yes
	# shellcheck disable=SC2016 # for pmieconf
	modify global user_command 'echo $action_expand$ >>said'
	pmie_run
	fires errors "$finding" inject leaf0:3 PortRcvErrors=900
	contains "$(cat "$LAB/said")" "[$finding]@"
	contains "$(cat "$LAB/said")" ' clean and reseat the cable, then replace it'
	[ ! -e "$LAB/ran" ]
	same "$(pcp-infiniband --since 1h --json | json '[f["subject"] for f in r["findings"]] == [r["findings"][0]["port"]]')" True
	control ack "$finding"
	becomes finding.acknowledged "$finding" 1
}

has_alert() { contains "$(alerts)" "$1"; }

@test "pmie tells of links that stay unjudged, of an agent that has died, and of a pmcd that has" {
	start
	all_judged
	pmie_start 'infiniband.stale threshold = 1' 'infiniband.doubt threshold = 1'
	echo "plan $LAB/absent" >>"$CONFIG"
	eventually has_alert 'verdict in doubt'
	# PortCounters
	sim 'Error "host5"[1] 100 18'
	eventually has_alert 'data stale'
	kill -KILL "$(agent_pid)"
	eventually has_alert 'agent gone'
	same "$(grep -c 'collector gone' "$LAB/pmie.out")" 0
	pmcd_stop
	eventually has_alert 'collector gone'
}

@test "pmlogconf logs findings, history, errors and link state by default, and traffic on request" {
	start
	log_start
	stop logger
	pminfo -a "$LAB/archive" infiniband >"$LAB/names"
	grep -q 'errors.symbol$' "$LAB/names"
	grep -q 'peer.instance$' "$LAB/names"
	grep -q 'health.unjudged$' "$LAB/names"
	grep -q 'history.events$' "$LAB/logger.conf"
	grep -q 'history.findings$' "$LAB/logger.conf"
	same "$(grep -c 'port.*[.]bytes\|history.all' "$LAB/names")" 0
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

@test "pmrep shows the whole of a switch port's long name, in 120 columns" {
	local view

	PORTS=22 start --describe leaf1 'MF0;row9-leaf02:MQM9701/U1' --cable leaf1:17 spine1:3 4xHDR
	for view in infiniband infiniband-errors; do
		pmrep -c "$ROOT/share/pmrep/infiniband.conf" -s 1 ":$view" >"$LAB/view"
		grep ' MF0_row9-leaf02_MQM9701_U1:17 ' "$LAB/view"
		between 80 "$(wc -L <"$LAB/view")" 120
	done
}

# prometheus_gives QUERY: a line of JSON for the labels of each result.
prometheus_gives() {
	python3 - "$PROMETHEUS" "$1" <<'END'
import json, sys, urllib.parse, urllib.request
url = f"http://{sys.argv[1]}/api/v1/query?" + urllib.parse.urlencode({"query": sys.argv[2]})
reply = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url)
for result in json.load(reply)["data"]["result"]:
    print(json.dumps(result["metric"]))
END
}

prometheus_has() { [ -n "$(prometheus_gives "$1")" ]; }

# prometheus_start [CONFIG-LINE...]: with the scrape config of the docs, and the rules in $RULES if that is set.
prometheus_start() {
	pmproxy_start
	PROMETHEUS=127.0.0.1:$(free_port)
	{
		printf '%s\n' "rule_files: ['${RULES:-$ROOT/share/prometheus/infiniband.rules.yml}']" "$@"
		echo 'global: {scrape_interval: 3s, evaluation_interval: 1s}'
		sed -n "/^    scrape_configs:/,/^\$/ { s/^    //; s/COLLECTOR:44322/$PMPROXY/; /^    scrape_[it]/d; p }" \
			"$ROOT/docs/guide/alerts.md"
	} >"$LAB/prometheus.yml"
	spawn prometheus "$TOOLS/prometheus/usr/bin/prometheus" --config.file prometheus.yml \
		--storage.tsdb.path tsdb --web.listen-address "$PROMETHEUS"
}

# On a busy machine a scrape may time out, and its series are gone until the next. So these are awaited.
@test "a dead leaf is one alert of Prometheus, and none once it is acknowledged" {
	local name

	start
	all_judged
	sim 'Unlink "leaf1"'
	wait_for has_finding leaf1::switch_down
	prometheus_start
	eventually prometheus_has 'ALERTS{alertname="InfiniBandLinkDown", instname="leaf1", cause="switch_down", severity="critical"}
		and on () count(ALERTS) == 1'
	while read -r name; do
		wait_for prometheus_has "$name" || fail "the rules use $name, which the scrape lacks"
	done < <(grep -o 'infiniband_[a-z_]*' "$ROOT/share/prometheus/infiniband.rules.yml" | sort -u)
	control ack leaf1
	eventually prometheus_has 'infiniband_finding_acknowledged == 1 unless on () ALERTS'

	inject leaf0:3 PortRcvErrors=900
	eventually prometheus_has 'ALERTS{alertname="InfiniBandLinkErrors", severity="warning", instname="leaf0:3", port="3",
		peer_node="host2 mlx5_0", peer_port="1"}'
}

# Debian's build looks for its templates in /usr/share, so it gets a mount namespace that has them there.
alertmanager_start() {
	local unpacked=$TOOLS/prometheus-alertmanager unshare=(unshare -m) hook

	[ "$(id -u)" = 0 ] || unshare+=(-r)
	unshare+=(sh -c "mount -t overlay -o 'lowerdir=$unpacked/usr/share:/usr/share' none /usr/share && exec \"\$@\"" -)
	"${unshare[@]}" true || skip 'needs an overlay in a mount namespace'
	hook=$(free_port)
	spawn webhook python3 -u "$BATS_TEST_DIRNAME/webhook" "$hook"
	ALERTMANAGER=127.0.0.1:$(free_port)
	sed -E "s/:5001/:$hook/; s/(group_wait|group_interval): .*/\1: 1s/" \
		"$ROOT/share/prometheus/alertmanager.example.yml" >"$LAB/alertmanager.yml"
	spawn alertmanager "${unshare[@]}" "$unpacked/usr/bin/prometheus-alertmanager" --config.file alertmanager.yml \
		--storage.path alertmanager --cluster.listen-address= --web.listen-address "$ALERTMANAGER"
}

amtool() { "$TOOLS/prometheus-alertmanager/usr/bin/amtool" --alertmanager.url "http://$ALERTMANAGER" "$@"; }
was_sent() { same "$(LC_ALL=C sort "$LAB/webhook.out")" "$(printf '%s\n' "$@")" "$(tail -n 5 "$LAB/alertmanager.out")"; }

@test "Alertmanager sends one alert for a dead leaf, with its advice, and its end" {
	local leaf='InfiniBandLinkDown leaf1 check its power'

	start
	all_judged
	alertmanager_start
	sed 's/for: 2m/for: 0s/' "$ROOT/share/prometheus/infiniband.rules.yml" >"$LAB/rules.yml"
	RULES=$LAB/rules.yml prometheus_start "alerting: {alertmanagers: [{static_configs: [{targets: ['$ALERTMANAGER']}]}]}"
	sim 'Unlink "leaf1"'
	PATIENCE=120 eventually was_sent "/page firing $leaf"
	sim 'ReLink "leaf1"'
	eventually was_sent "/page firing $leaf" "/page resolved $leaf"

	stop prometheus KILL
	: >"$LAB/webhook.out"
	amtool alert add InfiniBandLinkFlapping instance=a subject=x severity=critical cause=flapping
	amtool alert add InfiniBandLinkErrors instance=a subject=x severity=warning cause=errors
	amtool alert add InfiniBandLinkErrors instance=a subject=y severity=warning cause=errors
	amtool alert add InfiniBandAgentGone instance=a severity=critical
	amtool alert add InfiniBandDataStale instance=a severity=warning cause=unjudged
	amtool alert add InfiniBandVerdictInDoubt instance=b severity=warning cause=unjudged
	eventually was_sent '/page firing InfiniBandAgentGone' '/page firing InfiniBandLinkFlapping x' \
		'/ticket firing InfiniBandLinkErrors y' '/ticket firing InfiniBandVerdictInDoubt'
}

@test "promtool's tests of the rules pass" {
	PATH=$TOOLS/prometheus/usr/bin:$PATH promtool test rules "$BATS_TEST_DIRNAME/prometheus-rules.yml"
}
