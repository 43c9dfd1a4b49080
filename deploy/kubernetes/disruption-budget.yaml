apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: costmodel
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: costmodel
