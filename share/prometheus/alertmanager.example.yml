# SPDX-License-Identifier: GPL-2.0-or-later
# An Alertmanager config for the alerts of infiniband.rules.yml. Put your own receivers in place of
# the two webhooks. An alert's annotations are "summary" and, for a finding, "advice".
route:
  receiver: infiniband-ticket
  # A rack that loses power is one message for each cause, from however many collectors.
  group_by: [alertname, cause]
  group_wait: 30s
  group_interval: 5m
  repeat_interval: 24h
  routes:
    - matchers: ['severity="critical"']
      receiver: infiniband-page
      repeat_interval: 4h

inhibit_rules:
  # Whoever is called to a link or a switch needs no ticket for its lesser faults.
  - source_matchers: ['alertname=~"InfiniBand.*"', 'severity="critical"', 'subject=~".+"']
    target_matchers: ['alertname=~"InfiniBand.*"', 'severity="warning"']
    equal: [instance, subject]
  # An agent that has gone cannot judge, and that needs no second message.
  - source_matchers: ['alertname=~"InfiniBandAgentGone|InfiniBandCollectorSilent"']
    target_matchers: ['alertname=~"InfiniBand.*"', 'cause="unjudged"']
    equal: [instance]

receivers:
  - name: infiniband-page
    webhook_configs:
      - url: http://127.0.0.1:5001/page
        send_resolved: true
  - name: infiniband-ticket
    webhook_configs:
      - url: http://127.0.0.1:5001/ticket
        send_resolved: true
