# docker build --tag tercuman .
# docker build --tag tercuman --build-arg MODELS=google-t5/t5-small .
# See docs/deployment.md.

# Needs apt, bash, util-linux, certificates in /etc/ssl/certs, and micromamba or curl.
ARG BUILD_BASE=mambaorg/micromamba:2.5.0
# Needs glibc 2.34 or later, and bash for the health check.
ARG RUNTIME_BASE=debian:12-slim

FROM ${BUILD_BASE} AS build
USER root
WORKDIR /src
# The toolchain has a layer of its own, which a change to the code does not touch.
COPY environment.yml run ./
COPY scripts/setup.sh scripts/
RUN ./run setup && test -d .env/build/cld2
COPY . .
ARG CMAKE_BUILD_PARALLEL_LEVEL
RUN ./run install /opt/tercuman

FROM ${RUNTIME_BASE}
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /opt/tercuman /usr/local
ENV SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt \
    TERCUMAN_CACHE_DIR=/var/cache/tercuman \
    TERCUMAN_LISTEN=0.0.0.0:50051 \
    TERCUMAN_METRICS_LISTEN=0.0.0.0:9464

# Models to download and prepare now, with commas between them. The image then serves those, and
# never opens an outbound connection. A token goes in: --secret id=hf_token,env=HF_TOKEN
ARG MODELS
ARG HF_ENDPOINT
ARG HF_HUB_DOWNLOAD_TIMEOUT
ENV TERCUMAN_MODEL=${MODELS}
RUN --mount=type=secret,id=hf_token \
    mkdir "$TERCUMAN_CACHE_DIR" && \
    if [ -n "$MODELS" ]; then \
      HF_TOKEN=$(cat /run/secrets/hf_token 2>/dev/null) tercuman-server --prepare-only; \
    fi && \
    chown -R 65532:65532 "$TERCUMAN_CACHE_DIR" && chmod -R a+rX "$TERCUMAN_CACHE_DIR"
ENV TERCUMAN_OFFLINE=${MODELS:+true}

USER 65532:65532
# The last is open only with --http-listen 0.0.0.0:5000.
EXPOSE 50051 9464 5000
# In plain HTTP, so that it needs no certificate when gRPC has mutual TLS.
HEALTHCHECK --interval=10s --timeout=5s --start-period=10m CMD ["bash", "-c", \
  "exec 3<>/dev/tcp/127.0.0.1/${TERCUMAN_METRICS_LISTEN##*:} && printf 'GET /readyz HTTP/1.0\\r\\n\\r\\n' >&3 && read -r _ status _ <&3 && [ $status = 200 ]"]
ENTRYPOINT ["tercuman-server"]
