# A worker with Claude Code and Node. Build on an image that has your project's toolchain.
ARG TOOLCHAIN_IMAGE=node:22-bookworm

FROM conductor AS conductor

FROM ${TOOLCHAIN_IMAGE}
RUN command -v claude || npm install -g @anthropic-ai/claude-code
COPY --from=conductor /usr/local/bin/worker /usr/local/bin/entrypoint /usr/local/bin/
RUN install -d -m 1777 /home/conductor
ENV HOME=/home/conductor
USER 10001:10001
WORKDIR /home/conductor
ENTRYPOINT ["entrypoint"]
