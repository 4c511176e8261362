# SPDX-License-Identifier: GPL-2.0-or-later
# Each rule has one port that must fire it, and one that must not.
rule_files:
  - ../../share/prometheus/infiniband.rules.yml
tests:
  - interval: 1m
    input_series:
      - {series: 'infiniband_port_link_lost{instname="leaf1:2",peer_node="gpu7",peer_port="1"}', values: '0x10 1x10'}
      - {series: 'infiniband_port_link_lost{instname="well:1"}', values: '0x10 1 0x9'}
    alert_rule_test:
      - alertname: InfiniBandLinkDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, instname: 'leaf1:2', peer_node: gpu7, peer_port: '1'}
            exp_annotations: {summary: 'leaf1:2 to gpu7:1 is down'}
  - interval: 1m
    input_series:
      - {series: 'infiniband_port_total_errors_link{instname="leaf1:2",peer_node="gpu7",peer_port="1"}', values: '0x5 1x5 2x10'}
      - {series: 'infiniband_port_total_errors_link{instname="well:1"}', values: '7x5 8x15'}
    alert_rule_test:
      - alertname: InfiniBandLinkFlapping
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, instname: 'leaf1:2', peer_node: gpu7, peer_port: '1'}
            exp_annotations: {summary: 'leaf1:2 to gpu7:1 keeps going down'}
  - interval: 1m
    input_series:
      - {series: 'infiniband_port_total_errors_symbol{instname="leaf1:2",peer_node="gpu7",peer_port="1"}', values: '0+60x20'}
      - {series: 'infiniband_port_total_errors_symbol{instname="well:1"}', values: '500+1x20'}
      - {series: 'infiniband_port_in_errors_local{instname="leaf1:2",peer_node="gpu7",peer_port="1"}', values: '0x20'}
      - {series: 'infiniband_port_in_errors_local{instname="well:1"}', values: '0x20'}
    alert_rule_test:
      - alertname: InfiniBandLinkErrors
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, instname: 'leaf1:2', peer_node: gpu7, peer_port: '1'}
            exp_annotations: {summary: 'leaf1:2 to gpu7:1 has errors'}
  - interval: 1m
    input_series:
      - {series: 'infiniband_port_link_degraded{instname="leaf1:2",peer_node="gpu7",peer_port="1"}', values: '1x20'}
      - {series: 'infiniband_port_link_degraded{instname="well:1"}', values: '0x20'}
    alert_rule_test:
      - alertname: InfiniBandLinkDegraded
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instname: 'leaf1:2', peer_node: gpu7, peer_port: '1'}
            exp_annotations: {summary: 'leaf1:2 to gpu7:1 is slower than it should be'}
  - interval: 1m
    input_series:
      - {series: 'infiniband_port_out_wait{instname="leaf1:2",peer_node="gpu7",peer_port="1"}', values: '0+1200000000x20'}
      - {series: 'infiniband_port_out_wait{instname="well:1"}', values: '0+6000000x20'}
    alert_rule_test:
      - alertname: InfiniBandLinkCongested
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instname: 'leaf1:2', peer_node: gpu7, peer_port: '1'}
            exp_annotations: {summary: 'leaf1:2 to gpu7:1 is congested'}
  - interval: 1m
    input_series:
      - {series: 'infiniband_port_counters_saturated{instname="leaf1:2",peer_node="gpu7",peer_port="1"}', values: '1x20'}
      - {series: 'infiniband_port_counters_saturated{instname="well:1"}', values: '0x18 1 0'}
    alert_rule_test:
      - alertname: InfiniBandCounterSaturated
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instname: 'leaf1:2', peer_node: gpu7, peer_port: '1'}
            exp_annotations: {summary: 'leaf1:2 to gpu7:1 has a counter stuck at its maximum'}
  - interval: 1m
    input_series:
      - {series: 'infiniband_port_age{instname="leaf1:2",peer_node="gpu7",peer_port="1"}', values: '0+60x20'}
      - {series: 'infiniband_port_age{instname="well:1"}', values: '0+60x20'}
      - {series: 'infiniband_port_link_up{instname="leaf1:2",peer_node="gpu7",peer_port="1"}', values: '1x20'}
      - {series: 'infiniband_port_link_up{instname="well:1"}', values: '0x20'}
    alert_rule_test:
      - alertname: InfiniBandDataStale
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instname: 'leaf1:2', peer_node: gpu7, peer_port: '1'}
            exp_annotations: {summary: 'leaf1:2 to gpu7:1 is not being read'}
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
