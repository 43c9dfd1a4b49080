# Needs a Secret named costmodel with tls.crt, tls.key and token: see docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - service.yaml
  - autoscaler.yaml
  - disruption-budget.yaml
  - network-policy.yaml
labels:
  - pairs:
      app.kubernetes.io/name: costmodel
    includeSelectors: true
images:
  - name: costmodel
    newTag: 0.1.0
