# SPDX-License-Identifier: GPL-2.0-or-later
rule_files:
  - ../../share/prometheus/infiniband.rules.yml
# Otherwise promtool chooses an order by chance.
group_eval_order: [infiniband, infiniband-silence]
tests:
  # Each finding is one alert. A note, an acknowledged finding and the counters behind them are none.
  - interval: 1m
    input_series:
      - {series: 'infiniband_finding_severity{instname="leaf1::switch_down",subject="leaf1",cause="switch_down"}', values: '2x20'}
      - {series: 'infiniband_finding_acknowledged{instname="leaf1::switch_down",subject="leaf1",cause="switch_down"}', values: '0x20'}
      - {series: 'infiniband_finding_severity{instname="gpu1::host_down",subject="gpu1",cause="host_down"}', values: '1x20'}
      - {series: 'infiniband_finding_acknowledged{instname="gpu1::host_down",subject="gpu1",cause="host_down"}', values: '0x20'}
      - {series: 'infiniband_finding_severity{instname="mlx5_1::vanished",subject="mlx5_1",cause="vanished"}', values: '2x20'}
      - {series: 'infiniband_finding_acknowledged{instname="mlx5_1::vanished",subject="mlx5_1",cause="vanished"}', values: '0x20'}
      - {series: 'infiniband_finding_severity{instname="a:1::flapping",subject="a:1",cause="flapping"}', values: '2x20'}
      - {series: 'infiniband_finding_acknowledged{instname="a:1::flapping",subject="a:1",cause="flapping"}', values: '0x20'}
      - {series: 'infiniband_finding_severity{instname="a:1::errors",subject="a:1",cause="errors"}', values: '1x20'}
      - {series: 'infiniband_finding_acknowledged{instname="a:1::errors",subject="a:1",cause="errors"}', values: '0x20'}
      - {series: 'infiniband_finding_severity{instname="a:2::degraded",subject="a:2",cause="degraded"}', values: '1x20'}
      - {series: 'infiniband_finding_acknowledged{instname="a:2::degraded",subject="a:2",cause="degraded"}', values: '0x20'}
      - {series: 'infiniband_finding_severity{instname="a:3::congested",subject="a:3",cause="congested"}', values: '1x20'}
      - {series: 'infiniband_finding_acknowledged{instname="a:3::congested",subject="a:3",cause="congested"}', values: '0x20'}
      - {series: 'infiniband_finding_severity{instname="a:4::saturated",subject="a:4",cause="saturated"}', values: '1x20'}
      - {series: 'infiniband_finding_acknowledged{instname="a:4::saturated",subject="a:4",cause="saturated"}', values: '0x20'}
      - {series: 'infiniband_finding_severity{instname="mlx5_0:1::sm_down",subject="mlx5_0:1",cause="sm_down"}', values: '2x20'}
      - {series: 'infiniband_finding_acknowledged{instname="mlx5_0:1::sm_down",subject="mlx5_0:1",cause="sm_down"}', values: '0x20'}
      - {series: 'infiniband_finding_severity{instname="a:5::unreachable",subject="a:5",cause="unreachable"}', values: '2x20'}
      - {series: 'infiniband_finding_acknowledged{instname="a:5::unreachable",subject="a:5",cause="unreachable"}', values: '0x20'}
      - {series: 'infiniband_finding_severity{instname="a:5::yet_to_come",subject="a:5",cause="yet_to_come"}', values: '1x20'}
      - {series: 'infiniband_finding_acknowledged{instname="a:5::yet_to_come",subject="a:5",cause="yet_to_come"}', values: '0x20'}
      - {series: 'infiniband_finding_severity{instname="a:6::saturated",subject="a:6",cause="saturated"}', values: '0x20'}
      - {series: 'infiniband_finding_acknowledged{instname="a:6::saturated",subject="a:6",cause="saturated"}', values: '0x20'}
      - {series: 'infiniband_finding_severity{instname="a:7::down",subject="a:7",cause="down"}', values: '2x20'}
      - {series: 'infiniband_finding_acknowledged{instname="a:7::down",subject="a:7",cause="down"}', values: '1x20'}
      - {series: infiniband_agent_interval, values: '10x20'}
      - {series: 'infiniband_port_link_lost{instname="a:7"}', values: '1x20'}
    promql_expr_test:
      - expr: count by (alertname, instname, severity) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="InfiniBandLinkDown",instname="leaf1",severity="critical"}', value: 1}
          - {labels: '{alertname="InfiniBandLinkDown",instname="gpu1",severity="warning"}', value: 1}
          - {labels: '{alertname="InfiniBandLinkDown",instname="mlx5_1",severity="critical"}', value: 1}
          - {labels: '{alertname="InfiniBandLinkFlapping",instname="a:1",severity="critical"}', value: 1}
          - {labels: '{alertname="InfiniBandLinkErrors",instname="a:1",severity="warning"}', value: 1}
          - {labels: '{alertname="InfiniBandLinkDegraded",instname="a:2",severity="warning"}', value: 1}
          - {labels: '{alertname="InfiniBandLinkCongested",instname="a:3",severity="warning"}', value: 1}
          - {labels: '{alertname="InfiniBandCounterSaturated",instname="a:4",severity="warning"}', value: 1}
          - {labels: '{alertname="InfiniBandSubnetManagerDown",instname="mlx5_0:1",severity="critical"}', value: 1}
          - {labels: '{alertname="InfiniBandFault",instname="a:5",severity="critical"}', value: 1}
          - {labels: '{alertname="InfiniBandFault",instname="a:5",severity="warning"}', value: 1}
  # A link's alert has its port's labels, and outlasts a change of words.
  - interval: 1m
    input_series:
      - {series: 'infiniband_finding_severity{instname="a:1::down",instid="4",subject="a:1",port="a:1",cause="down",text="old",advice="wait"}', values: '2x9 stale'}
      - {series: 'infiniband_finding_acknowledged{instname="a:1::down",instid="4",subject="a:1",port="a:1",cause="down",text="old",advice="wait"}', values: '0x9 stale'}
      - {series: 'infiniband_finding_severity{instname="a:1::down",instid="5",subject="a:1",port="a:1",cause="down",text="new",advice="act"}', values: '_x10 2'}
      - {series: 'infiniband_finding_acknowledged{instname="a:1::down",instid="5",subject="a:1",port="a:1",cause="down",text="new",advice="act"}', values: '_x10 0'}
      - {series: 'infiniband_port_link_changes{instname="a:1",node="a",port="1",peer_node="gpu7",peer_port="2"}', values: '7x10'}
    alert_rule_test:
      - alertname: InfiniBandLinkDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, cause: down, subject: 'a:1', instname: 'a:1', node: a, port: '1', peer_node: gpu7, peer_port: '2'}
            exp_annotations: {summary: new, advice: act}
  - interval: 1m
    input_series:
      - {series: 'infiniband_health_unread{hostname="blind"}', values: '0x10 12x10'}
      - {series: 'infiniband_health_unread{hostname="starting"}', values: '0x18 12 12'}
      - {series: 'infiniband_health_doubts{hostname="planless"}', values: '0x10 4x10'}
      - {series: 'infiniband_health_doubts{hostname="starting"}', values: '0x18 1 1'}
    alert_rule_test:
      - alertname: InfiniBandVerdictInDoubt
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, cause: unjudged, hostname: planless}
            exp_annotations: {summary: 'The InfiniBand agent on planless cannot judge the fabric as a whole; "pcp infiniband" says why'}
      - alertname: InfiniBandDataStale
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, cause: unjudged, hostname: blind}
            exp_annotations: {summary: 'The InfiniBand agent on blind cannot judge 12 links'}
  - interval: 1m
    input_series:
      - {series: 'infiniband_agent_interval{hostname="gone"}', values: '10x60'}
      - {series: 'infiniband_agent_interval{hostname="well"}', values: '10x80'}
    alert_rule_test:
      - alertname: InfiniBandAgentGone
        eval_time: 80m
        exp_alerts:
          - exp_labels: {severity: critical, hostname: gone}
            exp_annotations: {summary: 'The InfiniBand agent on gone has stopped answering'}
  # A silent target is one alert for as long as Prometheus has it.
  - interval: 1m
    input_series:
      - {series: 'infiniband_agent_interval{job="infiniband",instance="died"}', values: '10x9'}
      - {series: 'up{job="infiniband",instance="died"}', values: '1x9 0x190'}
      - {series: 'infiniband_agent_interval{job="infiniband",instance="removed"}', values: '10x9'}
      - {series: 'up{job="infiniband",instance="removed"}', values: '1x9'}
      - {series: 'infiniband_agent_interval{job="infiniband",instance="well"}', values: '10x200'}
      - {series: 'up{job="infiniband",instance="well"}', values: '1x200'}
      - {series: 'up{job="infiniband",instance="never"}', values: '0x200'}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 200m
        exp_samples:
          - {labels: '{alertname="InfiniBandAgentGone",instance="died"}', value: 1}
          - {labels: '{alertname="InfiniBandCollectorSilent",instance="never"}', value: 1}
  # Two collectors die from minute 10 to 30. The cable of one is mended meanwhile, and its links are read again.
  - interval: 1m
    input_series:
      - {series: 'infiniband_agent_interval{job="infiniband",instance="mended"}', values: '10x9 stale _x19 10x10'}
      - {series: 'infiniband_health_unread{job="infiniband",instance="mended"}', values: '3x9 stale _x19 0x10'}
      - {series: 'infiniband_finding_severity{job="infiniband",instance="mended",subject="a:1",cause="down"}', values: '2x9 stale'}
      - {series: 'infiniband_finding_acknowledged{job="infiniband",instance="mended",subject="a:1",cause="down"}', values: '0x9 stale'}
      - {series: 'infiniband_agent_interval{job="infiniband",instance="still"}', values: '10x9 stale _x19 10x10'}
      - {series: 'infiniband_finding_severity{job="infiniband",instance="still",subject="b:1",cause="down"}', values: '2x9 stale _x19 2x10'}
      - {series: 'infiniband_finding_acknowledged{job="infiniband",instance="still",subject="b:1",cause="down"}', values: '0x9 stale _x19 0x10'}
    promql_expr_test:
      # The minutes in which each has fired, from 6 to 40.
      - expr: sum by (alertname, instance) (count_over_time(ALERTS{alertstate="firing", alertname!~".*Gone"}[34m30s]))
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="InfiniBandLinkDown",instance="still"}', value: 35}
          - {labels: '{alertname="InfiniBandLinkDown",instance="mended"}', value: 24}
          - {labels: '{alertname="InfiniBandDataStale",instance="mended"}', value: 24}
      - expr: count by (instance) (ALERTS{alertstate="firing", alertname="InfiniBandAgentGone"})
        eval_time: 20m
        exp_samples:
          - {labels: '{instance="still"}', value: 1}
          - {labels: '{instance="mended"}', value: 1}
