route:
  receiver: operators
  group_by: [alertname, swarm, cause]
receivers:
  - name: operators # add your pager, chat or e-mail here
inhibit_rules:
  # An incident that escalates has both a warning and a critical alert.
  - source_matchers: ['severity="critical"', 'alertname="SwarmscopeIncident"']
    target_matchers: ['severity="warning"', 'alertname="SwarmscopeIncident"']
    equal: [incident]
