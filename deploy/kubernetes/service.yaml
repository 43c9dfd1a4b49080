# Headless: the name resolves to every ready replica, and clients balance their calls over them.
apiVersion: v1
kind: Service
metadata:
  name: costmodel
spec:
  clusterIP: None
  ports:
    - {name: grpc, port: 50051}
    - {name: metrics, port: 9464}
