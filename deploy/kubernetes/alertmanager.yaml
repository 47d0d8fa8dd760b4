# If you have an Alertmanager, leave this file out, and name yours in dashboard.yaml.
apiVersion: v1
kind: ConfigMap
metadata:
  name: swarmscope-alertmanager
data:
  alertmanager.yml: |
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
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: swarmscope-alertmanager
spec:
  serviceName: swarmscope-alertmanager
  replicas: 1
  selector:
    matchLabels: { app: swarmscope, part: alertmanager }
  template:
    metadata:
      labels: { app: swarmscope, part: alertmanager }
    spec:
      securityContext: { runAsNonRoot: true, runAsUser: 65534, fsGroup: 65534 }
      containers:
        - name: alertmanager
          image: prom/alertmanager:v0.28.1
          args:
            - --config.file=/etc/alertmanager/alertmanager.yml
            - --storage.path=/alertmanager
            - --cluster.listen-address=
          ports:
            - { name: http, containerPort: 9093 }
          livenessProbe:
            httpGet: { path: /-/healthy, port: http }
          readinessProbe:
            httpGet: { path: /-/ready, port: http }
          resources:
            requests: { cpu: "50m", memory: 64Mi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/alertmanager }
            - { name: data, mountPath: /alertmanager }
      volumes:
        - name: config
          configMap: { name: swarmscope-alertmanager }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 1Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: swarmscope-alertmanager
spec:
  selector: { app: swarmscope, part: alertmanager }
  ports:
    - { name: http, port: 9093, targetPort: http }
