# A conductor with its bus and page, and three workers that share no volume with it.
# As it stands it plays the demo with scripted agents. deploy/project.yml points it at a project of yours.
name: conductor

x-common: &common
  image: conductor
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  # Makes the bus's password at the first start, and gives each side its own copy.
  secrets:
    <<: *common
    build: .
    command: [make-secrets]
    network_mode: none
    volumes: ["conductor-bus:/run/conductor-bus", "worker-bus:/run/worker-bus"]

  conductor:
    <<: *common
    command: [conductor, demo, --serve, --http, "0.0.0.0:7878", /project]
    working_dir: /project
    restart: unless-stopped
    depends_on:
      secrets: {condition: service_completed_successfully}
    environment:
      CONDUCTOR_WORKERS: "0"
      CONDUCTOR_LISTEN: 0.0.0.0:4222
      # The bus's port is not published, and stays on this file's own network.
      CONDUCTOR_BUS_INSECURE: "true"
      CONDUCTOR_BUS_ADVERTISE: conductor
      CONDUCTOR_BUS_URL_FILE: /run/bus/url
      CONDUCTOR_METRICS: 0.0.0.0:9464
      CONDUCTOR_LOGS: json
    ports: ["127.0.0.1:7878:7878", "127.0.0.1:9464:9464"]
    volumes: ["project:/project", "conductor-bus:/run/bus:ro"]
    healthcheck:
      test: [CMD, entrypoint, listening, "4222"]
      interval: 3s

  worker:
    <<: *common
    command: [worker, --slots, "1"]
    # Docker allows pidfd_getfd only with this. An ordinary user gains no power from it.
    cap_add: [SYS_PTRACE]
    restart: unless-stopped
    stop_grace_period: 30m
    deploy: {replicas: 3}
    depends_on:
      conductor: {condition: service_healthy}
    environment:
      CONDUCTOR_BUS_URL_FILE: /run/bus/url
      CONDUCTOR_LOGS: json
      DEMO_PACE: ${DEMO_PACE:-2s}
    volumes: ["worker-bus:/run/bus:ro"]
    healthcheck:
      test: [CMD, entrypoint, connected]
      interval: 5s

volumes:
  project:
  conductor-bus:
  worker-bus:
