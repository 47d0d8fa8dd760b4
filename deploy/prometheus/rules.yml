# Incidents themselves reach Alertmanager from the dashboard. These rules mostly watch the monitor.
groups:
  - name: swarmscope
    rules:
      - alert: SwarmscopeDown
        expr: >-
          up{job=~"swarmscope.*"} == 0
        for: 2m
        labels: { severity: critical }
        annotations: { summary: "A part of the monitor does not answer." }
      - alert: SwarmscopeStageMissing
        expr: >-
          absent(swarmscope_last_progress_timestamp_seconds{stage="intake"})
          or absent(swarmscope_last_progress_timestamp_seconds{stage="detect"})
        for: 5m
        labels: { severity: critical }
        annotations: { summary: "No worker runs this stage, so nothing is being watched." }
      - alert: SwarmscopeStalled
        expr: >-
          time() - swarmscope_last_progress_timestamp_seconds > 120
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "A stage has stopped making progress." }
      - alert: SwarmscopeLagging
        expr: >-
          sum by (stage) (swarmscope_lag_records) > 1000
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "Events wait too long. Add workers to this stage." }
      - alert: SwarmscopeRejecting
        expr: >-
          sum(rate(swarmscope_rejected_total[5m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "Inputs keep being rejected. The rejected topic says why." }
      - alert: SwarmscopeInputLost
        expr: >-
          sum by (stage) (
            increase(swarmscope_lost_records_total[1h]) > 0
            or swarmscope_lost_records_total > 0 unless swarmscope_lost_records_total offset 1h
          )
        labels: { severity: critical }
        annotations: { summary: "Kafka deleted input before it was read. The rejected topic says which." }
      - alert: SwarmscopeDetectorFailing
        expr: >-
          sum by (detector) (increase(swarmscope_detector_failures_total[15m])) > 0
        labels: { severity: warning }
        annotations: { summary: "A detector raises, and skips events. The worker's log says where." }
      - alert: SwarmscopeEvicting
        expr: >-
          sum by (kind) (rate(swarmscope_evictions_total{kind!~"expired_.*"}[5m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "State keeps being dropped at a limit. Raise it, or end the runs." }
      - alert: SwarmscopeJudgeFailing
        expr: >-
          sum(rate(swarmscope_judge_failures_total[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "The judge is failing, so trust uses the local evaluator." }
      - alert: SwarmscopeForwardingStuck
        expr: >-
          swarmscope_alerts_unforwarded > 0
        for: 10m
        labels: { severity: critical }
        annotations: { summary: "Alerts are not reaching a receiver." }
      - alert: SwarmscopeCriticalIncidentUnresolved
        expr: >-
          sum by (swarm) (swarmscope_open_incidents{severity="critical", detector!="health"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "A critical incident has been open for a quarter of an hour." }
      - alert: SwarmscopeWorseThanBaseline
        expr: >-
          sum by (swarm) (swarmscope_open_incidents{detector="health"}) > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "The swarm's runs have been worse than their baseline for an hour. Roll back, or accept the new normal."
      - alert: SwarmscopeRiskNoBetterThanChance
        expr: >-
          swarmscope_risk_ranking < 0.55 and swarmscope_risk_outcomes >= 200
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "Risk ranks this swarm's failed runs hardly better than chance. Do not choose runs by it."
