# SPDX-License-Identifier: GPL-2.0-or-later
# Alert rules over pmproxy's /metrics. docs/alerts.md has the scrape config.
groups:
  # The agent decides what is a fault. These rules pass each of its findings on, once.
  - name: infiniband
    rules:
      # Warnings and worse that nobody has acknowledged, with the subject as instname.
      - record: infiniband:finding:due
        expr: |
          max without (instid, port) (label_replace(
            infiniband_finding_severity > 0 and infiniband_finding_acknowledged == 0,
            "instname", "$1", "subject", "(.*)"))
      # A link's finding takes its port's labels too, for routes and silences that match on them.
      # They may come from another job that scrapes the same target.
      - record: infiniband:finding:severity
        expr: |
          infiniband:finding:due
            + on (instance, instname)
              group_left (guid, port, node, node_type, peer_guid, peer_port, peer_node)
              0 * topk by (instance, instname) (1, infiniband_port_link_changes)
          or on (job, instance, instname, cause) infiniband:finding:due
      - alert: InfiniBandLinkDown
        expr: infiniband:finding:severity{cause=~"down|switch_down|host_down|vanished"}
        for: 2m
        labels: &finding_labels
          severity: '{{ if ge $value 2.0 }}critical{{ else }}warning{{ end }}'
          # An empty label is dropped. New words must not make a new alert.
          text: ''
        annotations: &finding_annotations
          summary: '{{ $labels.text }}'
      - alert: InfiniBandLinkFlapping
        expr: infiniband:finding:severity{cause="flapping"}
        labels: *finding_labels
        annotations: *finding_annotations
      - alert: InfiniBandLinkErrors
        expr: infiniband:finding:severity{cause="errors"}
        labels: *finding_labels
        annotations: *finding_annotations
      - alert: InfiniBandLinkDegraded
        expr: infiniband:finding:severity{cause="degraded"}
        for: 2m
        labels: *finding_labels
        annotations: *finding_annotations
      - alert: InfiniBandLinkCongested
        expr: infiniband:finding:severity{cause="congested"}
        for: 10m
        labels: *finding_labels
        annotations: *finding_annotations
      - alert: InfiniBandCounterSaturated
        expr: infiniband:finding:severity{cause="saturated"}
        labels: *finding_labels
        annotations: *finding_annotations
      - alert: InfiniBandSubnetManagerDown
        expr: infiniband:finding:severity{cause="sm_down"}
        labels: *finding_labels
        annotations: *finding_annotations
      - alert: InfiniBandFault
        expr: |
          infiniband:finding:severity{
            cause!~"down|switch_down|host_down|vanished|flapping|errors|degraded|congested|saturated|sm_down"}
        labels: *finding_labels
        annotations: *finding_annotations

  # No findings is good news only while the agent can see and be heard.
  - name: infiniband-silence
    rules:
      - alert: InfiniBandDataStale
        expr: infiniband_health_unread > 0
        for: 4m
        labels:
          severity: warning
          cause: unjudged
        annotations:
          summary: 'The InfiniBand agent on {{ $labels.hostname }} cannot judge {{ $value }} links'
      # For an hour in any case, and for a week while Prometheus still has the target.
      - alert: InfiniBandAgentGone
        expr: |
          (last_over_time(infiniband_agent_interval[1h]) unless infiniband_agent_interval)
          or (last_over_time(infiniband_agent_interval[7d]) and on (job, instance) up
            unless on (job, instance) infiniband_agent_interval)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: 'The InfiniBand agent on {{ $labels.hostname }} has stopped answering'
      - alert: InfiniBandCollectorSilent
        expr: up{job="infiniband"} unless on (job, instance) last_over_time(infiniband_agent_interval[7d])
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.instance }} gives no InfiniBand metrics'

  # A target that gives counters but no findings would raise nothing above. These rules judge its
  # counters, a port at a time, and know nothing of acknowledgements.
  - name: infiniband-without-findings
    rules:
      - record: infiniband:target:without_findings
        expr: |
          infiniband_agent_interval
          unless on (job, instance) last_over_time(infiniband_health_links[10m])
          unless on (job, instance) infiniband_finding_severity
      - alert: InfiniBandLinkDown
        expr: |
          infiniband_port_link_lost > 0
          and on (job, instance) infiniband:target:without_findings
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.instname }} to {{ $labels.peer_node }}:{{ $labels.peer_port }} is down'
      - alert: InfiniBandLinkFlapping
        expr: |
          (resets(infiniband_port_link_up[30m]) > 1 or changes(infiniband_port_total_errors_link[30m]) > 1)
          and on (job, instance) infiniband:target:without_findings
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.instname }} to {{ $labels.peer_node }}:{{ $labels.peer_port }} keeps going down'
      - alert: InfiniBandLinkErrors
        expr: |
          rate(infiniband_port_total_errors_symbol[10m]) + rate(infiniband_port_in_errors_local[10m]) > 120 / 3600
          and on (job, instance) infiniband:target:without_findings
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.instname }} to {{ $labels.peer_node }}:{{ $labels.peer_port }} has errors'
      - alert: InfiniBandLinkDegraded
        expr: |
          infiniband_port_link_degraded > 0
          and on (job, instance) infiniband:target:without_findings
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instname }} to {{ $labels.peer_node }}:{{ $labels.peer_port }} is slower than it should be'
      - alert: InfiniBandLinkCongested
        expr: |
          rate(infiniband_port_out_wait[5m]) > 1e7
          and on (job, instance) infiniband:target:without_findings
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instname }} to {{ $labels.peer_node }}:{{ $labels.peer_port }} is congested'
      - alert: InfiniBandCounterSaturated
        expr: |
          infiniband_port_counters_saturated > 0
          and on (job, instance) infiniband:target:without_findings
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instname }} to {{ $labels.peer_node }}:{{ $labels.peer_port }} has a counter stuck at its maximum'
      - alert: InfiniBandDataStale
        expr: |
          (infiniband_port_age > 120 unless on (instance, instname) infiniband_port_link_up == 0)
          and on (job, instance) infiniband:target:without_findings
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instname }} to {{ $labels.peer_node }}:{{ $labels.peer_port }} is not being read'
