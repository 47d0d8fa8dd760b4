# promtool test rules rules_test.yml. Each rule has a case that fires and a look-alike that does not.
rule_files: [rules.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="swarmscope"}', values: 0x30 }
    alert_rule_test:
      - eval_time: 25m
        alertname: SwarmscopeDown
        exp_alerts:
          - exp_labels: { job: swarmscope, severity: critical }
            exp_annotations: { summary: "A part of the monitor does not answer." }
  - interval: 1m
    input_series:
      - { series: 'up{job="swarmscope"}', values: 1x30 }
    alert_rule_test:
      - eval_time: 25m
        alertname: SwarmscopeDown
        exp_alerts: []
  - interval: 1m
    input_series:
      - { series: 'swarmscope_last_progress_timestamp_seconds{stage="intake"}', values: 0+60x30 }
    alert_rule_test:
      - eval_time: 25m
        alertname: SwarmscopeStageMissing
        exp_alerts:
          - exp_labels: { stage: detect, severity: critical }
            exp_annotations: { summary: "No worker runs this stage, so nothing is being watched." }
  - interval: 1m
    input_series:
      - { series: 'swarmscope_last_progress_timestamp_seconds{stage="intake"}', values: 0+60x30 }
      - { series: 'swarmscope_last_progress_timestamp_seconds{stage="detect"}', values: 0+60x30 }
    alert_rule_test:
      - eval_time: 25m
        alertname: SwarmscopeStageMissing
        exp_alerts: []
  - interval: 1m
    input_series:
      - { series: 'swarmscope_last_progress_timestamp_seconds{stage="detect"}', values: 0x30 }
    alert_rule_test:
      - eval_time: 25m
        alertname: SwarmscopeStalled
        exp_alerts:
          - exp_labels: { stage: detect, severity: critical }
            exp_annotations: { summary: "A stage has stopped making progress." }
  - interval: 1m
    input_series:
      - { series: 'swarmscope_last_progress_timestamp_seconds{stage="detect"}', values: 0+60x30 }
    alert_rule_test:
      - eval_time: 25m
        alertname: SwarmscopeStalled
        exp_alerts: []
  - interval: 1m
    input_series:
      - { series: 'swarmscope_lag_records{stage="intake"}', values: 5000x30 }
    alert_rule_test:
      - eval_time: 25m
        alertname: SwarmscopeLagging
        exp_alerts:
          - exp_labels: { stage: intake, severity: warning }
            exp_annotations: { summary: "Events wait too long. Add workers to this stage." }
  - interval: 1m
    input_series:
      - { series: 'swarmscope_lag_records{stage="intake"}', values: 5000x12 0x18 }
    alert_rule_test:
      - eval_time: 25m
        alertname: SwarmscopeLagging
        exp_alerts: []
  - interval: 1m
    input_series:
      - { series: 'swarmscope_rejected_total', values: 0+5x30 }
    alert_rule_test:
      - eval_time: 25m
        alertname: SwarmscopeRejecting
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: "Inputs keep being rejected. The rejected topic says why." }
  - interval: 1m
    input_series:
      - { series: 'swarmscope_rejected_total', values: 0 3x30 }
    alert_rule_test:
      - eval_time: 25m
        alertname: SwarmscopeRejecting
        exp_alerts: []
  - interval: 1m
    input_series:
      - { series: 'swarmscope_evictions_total{kind="evicted_runs"}', values: 0+5x30 }
    alert_rule_test:
      - eval_time: 25m
        alertname: SwarmscopeEvicting
        exp_alerts:
          - exp_labels: { kind: evicted_runs, severity: warning }
            exp_annotations: { summary: "State keeps being dropped at a limit. Raise it, or end the runs." }
  - interval: 1m
    input_series:
      - { series: 'swarmscope_evictions_total{kind="expired_runs"}', values: 0+5x30 }
      - { series: 'swarmscope_evictions_total{kind="expired_swarms"}', values: 0+5x30 }
    alert_rule_test:
      - eval_time: 25m
        alertname: SwarmscopeEvicting
        exp_alerts: []
  - interval: 1m
    input_series:
      - { series: 'swarmscope_judge_failures_total', values: 0+5x30 }
    alert_rule_test:
      - eval_time: 25m
        alertname: SwarmscopeJudgeFailing
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: "The judge is failing, so trust uses the local evaluator." }
  - interval: 1m
    input_series:
      - { series: 'swarmscope_judge_failures_total', values: 0x30 }
    alert_rule_test:
      - eval_time: 25m
        alertname: SwarmscopeJudgeFailing
        exp_alerts: []
  - interval: 1m
    input_series:
      - { series: 'swarmscope_alerts_unforwarded', values: 2x30 }
    alert_rule_test:
      - eval_time: 25m
        alertname: SwarmscopeForwardingStuck
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: "Alerts are not reaching a receiver." }
  - interval: 1m
    input_series:
      - { series: 'swarmscope_alerts_unforwarded', values: 0x30 }
    alert_rule_test:
      - eval_time: 25m
        alertname: SwarmscopeForwardingStuck
        exp_alerts: []
  - interval: 1m
    input_series:
      - { series: 'swarmscope_open_incidents{swarm="a",severity="critical"}', values: 1x30 }
    alert_rule_test:
      - eval_time: 25m
        alertname: SwarmscopeCriticalIncidentUnresolved
        exp_alerts:
          - exp_labels: { swarm: a, severity: warning }
            exp_annotations: { summary: "A critical incident has been open for a quarter of an hour." }
  - interval: 1m
    input_series:
      - { series: 'swarmscope_open_incidents{swarm="a",severity="warning"}', values: 1x30 }
    alert_rule_test:
      - eval_time: 25m
        alertname: SwarmscopeCriticalIncidentUnresolved
        exp_alerts: []
  # A loss is found as a worker starts, often before its first scrape, and maybe after an earlier process's zeros.
  - interval: 1m
    input_series:
      - { series: 'swarmscope_lost_records_total{stage="intake"}', values: _x10 5x120 }
      - { series: 'swarmscope_lost_records_total{stage="detect"}', values: 0x80 3x50 }
    alert_rule_test:
      - eval_time: 15m
        alertname: SwarmscopeInputLost
        exp_alerts:
          - exp_labels: { stage: intake, severity: critical }
            exp_annotations: { summary: "Kafka deleted input before it was read. The rejected topic says which." }
      - eval_time: 90m
        alertname: SwarmscopeInputLost
        exp_alerts:
          - exp_labels: { stage: detect, severity: critical }
            exp_annotations: { summary: "Kafka deleted input before it was read. The rejected topic says which." }
  - interval: 1m
    input_series:
      - { series: 'swarmscope_detector_failures_total{detector="mine"}', values: 0x10 1x20 }
      - { series: 'swarmscope_detector_failures_total{detector="loop"}', values: 0x30 }
    alert_rule_test:
      - eval_time: 15m
        alertname: SwarmscopeDetectorFailing
        exp_alerts:
          - exp_labels: { detector: mine, severity: warning }
            exp_annotations: { summary: "A detector raises, and skips events. The worker's log says where." }
  - interval: 1m
    input_series:
      - { series: 'swarmscope_open_incidents{swarm="shop", detector="health", severity="critical"}', values: 1x90 }
      - { series: 'swarmscope_open_incidents{swarm="mended", detector="health", severity="warning"}', values: 1x40 }
      - { series: 'swarmscope_open_incidents{swarm="stuck", detector="loop", severity="warning"}', values: 1x90 }
    alert_rule_test:
      - eval_time: 70m
        alertname: SwarmscopeWorseThanBaseline
        exp_alerts:
          - exp_labels: { swarm: shop, severity: warning }
            exp_annotations:
              summary: "The swarm's runs have been worse than their baseline for an hour. Roll back, or accept the new normal."
      - eval_time: 70m
        alertname: SwarmscopeCriticalIncidentUnresolved
        exp_alerts: []
  - interval: 1m
    input_series:
      - { series: 'swarmscope_risk_ranking{swarm="shop"}', values: 0.51x90 }
      - { series: 'swarmscope_risk_outcomes{swarm="shop"}', values: 400x90 }
      - { series: 'swarmscope_risk_ranking{swarm="young"}', values: 0.51x90 }
      - { series: 'swarmscope_risk_outcomes{swarm="young"}', values: 30x90 }
      - { series: 'swarmscope_risk_ranking{swarm="taught"}', values: 0.8x90 }
      - { series: 'swarmscope_risk_outcomes{swarm="taught"}', values: 400x90 }
    alert_rule_test:
      - eval_time: 70m
        alertname: SwarmscopeRiskNoBetterThanChance
        exp_alerts:
          - exp_labels: { swarm: shop, severity: warning }
            exp_annotations:
              summary: "Risk ranks this swarm's failed runs hardly better than chance. Do not choose runs by it."
