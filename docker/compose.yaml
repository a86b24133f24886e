# pulsemem on Neo4j, with Neo4j Browser, all on loopback. Set NEO4J_PASSWORD and make a key first: docs/setup.md.
name: pulsemem

services:
  pulsemem:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    # Other services on this network call it by its service name.
    command: [serve, --host, 0.0.0.0, --port, "8000", --allow-host, pulsemem]
    environment:
      PULSEMEM_STORE: bolt://neo4j:7687
      NEO4J_USERNAME: neo4j
      NEO4J_PASSWORD: ${NEO4J_PASSWORD:?choose a password of at least 8 characters, as docs/setup.md shows}
    ports:
      - 127.0.0.1:${PULSEMEM_PORT:-8000}:8000
    volumes:
      - pulsemem-data:/data
    depends_on:
      neo4j:
        condition: service_healthy
    init: true
    # It drains for up to 25 s.
    stop_grace_period: 30s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

  neo4j:
    image: neo4j:5.26.30-community
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?choose a password of at least 8 characters, as docs/setup.md shows}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    volumes:
      - neo4j-data:/data
      - neo4j-logs:/logs
    healthcheck:
      # The image has wget and no curl. HTTP comes up after Bolt.
      test: [CMD, wget, --quiet, --no-proxy, --output-document=/dev/null, "http://127.0.0.1:7474/"]
      interval: 5s
      timeout: 5s
      retries: 12
      start_period: 60s
    stop_grace_period: 60s
    restart: unless-stopped

volumes:
  pulsemem-data:
  neo4j-data:
  neo4j-logs:
