# Set the image and the broker below. Then:
#   kubectl create secret generic swarmscope \
#     --from-literal=SWARMSCOPE_DASHBOARD__USERS__ADMIN=... --from-literal=SWARMSCOPE_REDACTION__KEY=...
#   kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [intake.yaml, detect.yaml, dashboard.yaml]
images:
  - { name: swarmscope, newName: swarmscope, newTag: 0.1.0 }
configMapGenerator:
  - name: swarmscope
    literals:
      - SWARMSCOPE_BROKER=kafka:9092
      - SWARMSCOPE_METRICS__HOST=0.0.0.0
      - SWARMSCOPE_EMBEDDING__THREADS=2
