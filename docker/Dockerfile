# The pulsemem server. Build from the repository's root: docker build -f docker/Dockerfile -t pulsemem .
FROM python:3.13-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/pulsemem \
    && /opt/pulsemem/bin/pip install --no-cache-dir --constraint constraints.txt ".[files,mcp,meaning]"

FROM python:3.13-slim
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /data pulsemem \
    && install -d -o pulsemem -g pulsemem /data
COPY --from=build /opt/pulsemem /opt/pulsemem
ENV PATH=/opt/pulsemem/bin:$PATH \
    PULSEMEM_STORE=/data/pulsemem.db \
    PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["pulsemem"]
# All of the container's interfaces, so it starts only once the store has a key: run `keys create` first.
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
