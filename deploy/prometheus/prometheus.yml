global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [rules.yml]
alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]
scrape_configs:
  - job_name: swarmscope
    static_configs:
      - targets: ["worker:9464"]
  - job_name: swarmscope-dashboard
    static_configs:
      - targets: ["dashboard:8484"]
