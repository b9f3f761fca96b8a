# docker compose --file deploy/compose.yml up
name: tercuman

services:
  tercuman:
    build: ..
    image: tercuman
    pull_policy: build
    environment:
      # Only this machine and these containers can reach it. Use keys before you publish it wider.
      TERCUMAN_ALLOW_ANONYMOUS: "true"
      TERCUMAN_HTTP_LISTEN: 0.0.0.0:5000
      TERCUMAN_HTTP_ALLOW_HOST: tercuman # And loopback's names, but no other site's.
      TERCUMAN_MODEL: ${TERCUMAN_MODEL:-google-t5/t5-small}
      HF_ENDPOINT:
      HF_TOKEN:
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:5000:5000"]
    volumes: ["models:/var/cache/tercuman"]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.8.1
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./helm/tercuman/files/alerts.yml:/etc/prometheus/alerts.yml:ro
      - metrics:/prometheus
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.3.1
    environment:
      # Anyone on this machine may look, and there is no account with a default password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/tercuman.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/datasource.yml:/etc/grafana/provisioning/datasources/prometheus.yml:ro
      - ./grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/tercuman.yml:ro
      - ./grafana/dashboard.json:/etc/grafana/dashboards/tercuman.json:ro
    depends_on: [prometheus]
    restart: unless-stopped

volumes:
  models:
  metrics:
