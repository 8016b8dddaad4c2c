# One pass over the labelled tickets, each hour. Copy this to .github/workflows/conductor.yml, and see docs/tickets.md.
name: Conductor

on:
  schedule:
    - cron: "17 * * * *"
  workflow_dispatch:

concurrency: conductor

permissions:
  contents: write
  issues: read
  pull-requests: write
  actions: read
  checks: read
  statuses: read

env:
  LABEL: conductor
  CONDUCTOR_INTAKE_DRAFT: "true"

jobs:
  pass:
    runs-on: ubuntu-latest
    timeout-minutes: 350
    steps:
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false

      # Pin both to versions that you have tried, and add what your project's check needs.
      - name: Install Conductor and an agent CLI
        run: |
          go install github.com/conductor/conductor/cmd/conductor@latest
          npm install --global @anthropic-ai/claude-code

      # The clone holds the records, and the work that waits at a gate.
      - uses: actions/cache/restore@v4
        with:
          path: clone
          key: conductor-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: conductor-

      - id: fetch
        name: Bring the clone up to date
        env:
          TOKEN: ${{ github.token }}
        run: |
          login="Authorization: Basic $(printf 'x-access-token:%s' "$TOKEN" | base64 -w0)"
          export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=http.extraHeader GIT_CONFIG_VALUE_0="$login"
          [ -d clone ] || git clone --quiet "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git" clone
          cd clone
          git fetch --quiet origin
          git reset --quiet --hard origin/HEAD
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'

      - id: pass
        name: Work on the tickets
        working-directory: clone
        timeout-minutes: 330
        env:
          GH_TOKEN: ${{ github.token }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        # Exit code 3 only says that something waits for a person.
        run: |
          code=0
          conductor run --label "$LABEL" || code=$?
          conductor clean --yes
          [ "$code" = 0 ] || [ "$code" = 3 ]

      - if: always()
        uses: actions/cache/save@v4
        with:
          path: clone
          key: conductor-${{ github.run_id }}-${{ github.run_attempt }}
