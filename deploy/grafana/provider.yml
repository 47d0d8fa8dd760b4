apiVersion: 1
providers:
  - name: swarmscope
    type: file
    options: { path: /etc/grafana/dashboards }
