# SPDX-License-Identifier: GPL-2.0-or-later
# Alert rules over pmproxy's /metrics. docs/alerts.md has the scrape config.
groups:
  - name: infiniband
    rules:
      - alert: InfiniBandLinkDown
        expr: infiniband_port_link_lost > 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.instname }} to {{ $labels.peer_node }}:{{ $labels.peer_port }} is down'
      - alert: InfiniBandLinkFlapping
        expr: resets(infiniband_port_link_up[30m]) > 1 or changes(infiniband_port_total_errors_link[30m]) > 1
        for: 0m
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.instname }} to {{ $labels.peer_node }}:{{ $labels.peer_port }} keeps going down'
      - alert: InfiniBandLinkErrors
        expr: rate(infiniband_port_total_errors_symbol[10m]) + rate(infiniband_port_in_errors_local[10m]) > 120 / 3600
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.instname }} to {{ $labels.peer_node }}:{{ $labels.peer_port }} has errors'
      - alert: InfiniBandLinkDegraded
        expr: infiniband_port_link_degraded > 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instname }} to {{ $labels.peer_node }}:{{ $labels.peer_port }} is slower than it should be'
      - alert: InfiniBandLinkCongested
        expr: rate(infiniband_port_out_wait[5m]) > 1e7
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instname }} to {{ $labels.peer_node }}:{{ $labels.peer_port }} is congested'
      - alert: InfiniBandCounterSaturated
        expr: infiniband_port_counters_saturated > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instname }} to {{ $labels.peer_node }}:{{ $labels.peer_port }} has a counter stuck at its maximum'
      - alert: InfiniBandDataStale
        expr: infiniband_port_age > 120 unless on (instance, instname) infiniband_port_link_up == 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instname }} to {{ $labels.peer_node }}:{{ $labels.peer_port }} is not being read'
      - alert: InfiniBandAgentGone
        expr: infiniband_agent_interval offset 1h unless infiniband_agent_interval
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: 'The InfiniBand agent on {{ $labels.hostname }} has stopped answering'
