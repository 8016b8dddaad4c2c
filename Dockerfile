ARG GO_IMAGE=golang:1.26
# The base needs git 2.38 or newer and CA certificates, and whatever the project's agents and checks run.
ARG BASE_IMAGE=buildpack-deps:bookworm-scm

FROM ${GO_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /out/ ./cmd/...
# npm fetches Mermaid, and stays behind in this stage. Without it, the page shows diagrams as their source.
ARG DIAGRAMS=yes
RUN [ "$DIAGRAMS" != yes ] || { apt-get update && apt-get install -y --no-install-recommends npm && /out/conductor diagrams --to /out; }

FROM ${BASE_IMAGE}
COPY --from=build /out/ /usr/local/bin/
COPY deploy/entrypoint /usr/local/bin/
COPY deploy/conductor.yaml /etc/xdg/conductor/
# Compose can run this as any user, so that files in a mounted project are that user's.
RUN install -d -m 1777 /home/conductor /run/bus /run/conductor-bus /run/worker-bus && install -d -o 10001 -g 10001 /project
ENV HOME=/home/conductor XDG_CONFIG_HOME=/etc/xdg
USER 10001:10001
WORKDIR /home/conductor
ENTRYPOINT ["entrypoint"]
CMD ["conductor", "--help"]
