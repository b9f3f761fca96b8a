apiVersion: v1
kind: Service
{{ include "tercuman.metadata" . }}
spec:
  # Headless: the name gives every ready pod, and clients balance each call over them. A cluster IP
  # would tie a client's one connection, and so all its calls, to one pod.
  clusterIP: None
  selector:
    {{- include "tercuman.selector" . | nindent 4 }}
  ports:
    - name: grpc
      port: 50051
      targetPort: grpc
      appProtocol: {{ if .Values.tls.secret }}tls{{ else }}kubernetes.io/h2c{{ end }}
    - name: metrics
      port: 9464
      targetPort: metrics
    {{- if .Values.http.enabled }}
    - name: http
      port: 5000
      targetPort: http
      appProtocol: {{ if .Values.tls.secret }}https{{ else }}http{{ end }}
    {{- end }}
