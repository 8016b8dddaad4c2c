version: "2"
linters:
  enable: [bodyclose, depguard, errorlint, misspell, nilerr, revive, unconvert, unparam]
  settings:
    depguard:
      rules:
        pure:
          files:
            - "**/topology/*.go"
            - "**/contributions/*.go"
            - "**/internal/{audit,brief,edits,gate,history,learning,questions,report,sensor,state,swarm}/*.go"
            - "!$test"
          deny:
            - {pkg: os, desc: decisions do no I/O}
            - {pkg: net, desc: decisions do no I/O}
            - {pkg: github.com/nats-io, desc: decisions know no bus}
        clockless:
          files: ["**/topology/*.go", "**/internal/{history,swarm}/*.go", "!$test"]
          deny:
            - {pkg: time, desc: the same facts must give the same moves}
        worker:
          files: ["**/internal/{worker,view,harness}/*.go"]
          deny:
            - {pkg: github.com/conductor/conductor/internal/record, desc: a worker knows no record}
    errcheck:
      exclude-functions: [os.RemoveAll]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
