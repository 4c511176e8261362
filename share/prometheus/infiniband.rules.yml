# SPDX-License-Identifier: GPL-2.0-or-later
# Alert rules over pmproxy's /metrics. docs/guide/alerts.md has the scrape config.
groups:
  # The agent decides what is a fault. These rules pass each of its findings on, once.
  - name: infiniband
    rules:
      # For an hour in any case, and for a week while Prometheus still has the target.
      - record: infiniband:agent:gone
        expr: |
          (last_over_time(infiniband_agent_interval[1h]) unless infiniband_agent_interval)
          or (last_over_time(infiniband_agent_interval[7d]) and on (job, instance) up
            unless on (job, instance) infiniband_agent_interval)
      # Warnings and worse that nobody has acknowledged, with the subject as instname.
      - record: infiniband:finding:due
        expr: |
          max without (instid, port) (label_replace(
            infiniband_finding_severity > 0 and infiniband_finding_acknowledged == 0,
            "instname", "$1", "subject", "(.*)"))
      # A link's finding takes its port's labels too, for routes and silences that match on them.
      # They may come from another job that scrapes the same target.
      # While the agent is gone nothing is known to be mended, so the last values are held.
      - record: infiniband:finding:severity
        expr: |
          infiniband:finding:due
            + on (instance, instname)
              group_left (guid, port, node, node_type, peer_guid, peer_port, peer_node)
              0 * topk by (instance, instname) (1, infiniband_port_link_changes)
          or on (job, instance, instname, cause) infiniband:finding:due
          or (infiniband:finding:severity and on (job, instance) infiniband:agent:gone)
      - record: infiniband:health:unread
        expr: |
          infiniband_health_unread
          or (infiniband:health:unread and on (job, instance) infiniband:agent:gone)
      - record: infiniband:health:doubts
        expr: |
          infiniband_health_doubts
          or (infiniband:health:doubts and on (job, instance) infiniband:agent:gone)
      - alert: InfiniBandLinkDown
        expr: infiniband:finding:severity{cause=~"down|switch_down|host_down|vanished"}
        for: 2m
        labels: &finding_labels
          severity: '{{ if ge $value 2.0 }}critical{{ else }}warning{{ end }}'
          # An empty label is dropped. New words must not make a new alert.
          text: ''
          advice: ''
        annotations: &finding_annotations
          summary: '{{ $labels.text }}'
          advice: '{{ $labels.advice }}'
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
        expr: infiniband:health:unread > 0
        for: 4m
        labels:
          severity: warning
          cause: unjudged
        annotations:
          summary: 'The InfiniBand agent on {{ $labels.hostname }} cannot judge {{ $value }} links'
      - alert: InfiniBandVerdictInDoubt
        expr: infiniband:health:doubts > 0
        for: 4m
        labels:
          severity: warning
          cause: unjudged
        annotations:
          summary: 'The InfiniBand agent on {{ $labels.hostname }} cannot judge the fabric as a whole; "pcp infiniband" says why'
      - alert: InfiniBandAgentGone
        expr: infiniband:agent:gone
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
