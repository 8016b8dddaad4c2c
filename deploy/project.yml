# Points the cluster at your project, with a real agent CLI. See docs/clusters.md.
services:
  secrets:
    user: &owner "${OWNER:?set OWNER to your uid:gid}"

  conductor:
    user: *owner
    command: [conductor, serve, --http, "0.0.0.0:7878"]
    environment:
      CONDUCTOR_HARNESS: claude
    volumes: ["${PROJECT:?set PROJECT to the full path of your project}:/project"]

  worker:
    user: *owner
    image: ${WORKER_IMAGE:-conductor-worker}
    secrets: [ANTHROPIC_API_KEY]

secrets:
  ANTHROPIC_API_KEY:
    file: ${KEY_FILE:?set KEY_FILE to a file that holds the API key}
