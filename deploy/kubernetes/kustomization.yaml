# Set the image, the broker and the dashboard's address below. Then:
#   kubectl create secret generic swarmscope \
#     --from-literal=SWARMSCOPE_DASHBOARD__USERS__ADMIN=... --from-literal=SWARMSCOPE_REDACTION__KEY=... \
#     --from-literal=SWARMSCOPE_GATEWAY__TOKEN=...
#   kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [intake.yaml, detect.yaml, dashboard.yaml, gateway.yaml, alertmanager.yaml]
images:
  - { name: swarmscope, newName: swarmscope, newTag: 0.3.0 }
configMapGenerator:
  - name: swarmscope
    literals:
      - SWARMSCOPE_BROKER=kafka:9092
      - SWARMSCOPE_DASHBOARD__PUBLIC_URL=http://swarmscope-dashboard
      - SWARMSCOPE_METRICS__HOST=0.0.0.0
      - SWARMSCOPE_EMBEDDING__THREADS=2
