version: 2
project_name: conductor
before:
  hooks: [go run ./cmd/conductor diagrams --to bin/diagrams]
builds:
  - &build
    id: conductor
    main: ./cmd/conductor
    binary: conductor
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/conductor/conductor/internal/base/version.release={{.Version}}"]
  - <<: *build
    id: worker
    main: ./cmd/worker
    binary: worker
archives:
  - files: [README.md, docs/*, {src: bin/diagrams/*, strip_parent: true}]
changelog:
  disable: true
