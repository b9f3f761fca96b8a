{{- include "tercuman.check" . }}
{{- $secrets := include "tercuman.secrets" . | fromYaml }}
apiVersion: apps/v1
kind: Deployment
{{ include "tercuman.metadata" . }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  # An old pod stays until clients have had time to find the new one.
  minReadySeconds: {{ add .Values.maxConnectionAgeSeconds 35 }}
  progressDeadlineSeconds: {{ add .Values.startupSeconds .Values.maxConnectionAgeSeconds 300 }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 25% }
  selector:
    matchLabels:
      {{- include "tercuman.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "tercuman.selector" . | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      automountServiceAccountToken: false
      # They would set TERCUMAN_* variables, which the server takes as flags.
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add .Values.drainDelaySeconds .Values.gracePeriodSeconds 5 }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson .Values.affinity }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "tercuman.selector" . | nindent 14 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: tercuman
          image: "{{ required "Set image.repository to where you pushed the image." .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            {{- range .Values.models }}
            - {{ printf "--model=%s@%s" .name .revision | quote }}
            {{- end }}
            - --offline={{ .Values.storage.baked }}
            - --max-connection-age={{ .Values.maxConnectionAgeSeconds }}s
            - --drain-delay={{ .Values.drainDelaySeconds }}s
            - --grace-period={{ .Values.gracePeriodSeconds }}s
            {{- if $secrets.api }}
            - --api-keys-file=/etc/tercuman/api/keys
            {{- end }}
            {{- if $secrets.tls }}
            - --tls-cert=/etc/tercuman/tls/tls.crt
            - --tls-key=/etc/tercuman/tls/tls.key
            {{- end }}
            {{- if $secrets.clients }}
            - --tls-client-ca=/etc/tercuman/clients/ca.crt
            {{- end }}
            {{- if .Values.allowAnonymous }}
            - --allow-anonymous
            {{- end }}
            {{- if .Values.http.enabled }}
            - --http-listen=0.0.0.0:5000
            {{- range .Values.http.allowOrigins }}
            - {{ printf "--http-allow-origin=%s" . | quote }}
            {{- end }}
            {{- range .Values.http.allowHosts }}
            - {{ printf "--http-allow-host=%s" . | quote }}
            {{- end }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            {{- with .Values.hub.endpoint }}
            - name: HF_ENDPOINT
              value: {{ quote . }}
            {{- end }}
            {{- with .Values.hub.tokenSecret }}
            - name: HF_TOKEN
              valueFrom:
                secretKeyRef: { name: {{ quote . }}, key: token }
            {{- end }}
          ports:
            - { name: grpc, containerPort: 50051 }
            - { name: metrics, containerPort: 9464 }
            {{- if .Values.http.enabled }}
            - { name: http, containerPort: 5000 }
            {{- end }}
          # In plain HTTP, because Kubernetes' gRPC probes cannot use TLS.
          startupProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 1
            failureThreshold: {{ .Values.startupSeconds }}
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: { path: /livez, port: metrics }
            periodSeconds: 10
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources }}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            {{- if not .Values.storage.baked }}
            - { name: models, mountPath: /var/cache/tercuman }
            {{- end }}
            {{- range $folder, $_ := $secrets }}
            - { name: {{ $folder }}, mountPath: /etc/tercuman/{{ $folder }}, readOnly: true }
            {{- end }}
      volumes:
        {{- if .Values.storage.claimName }}
        - name: models
          persistentVolumeClaim: { claimName: {{ quote .Values.storage.claimName }} }
        {{- else if not .Values.storage.baked }}
        - name: models
          emptyDir: {}
        {{- end }}
        {{- range $folder, $secret := $secrets }}
        - name: {{ $folder }}
          secret: { secretName: {{ quote $secret }}, defaultMode: 0440 }
        {{- end }}
