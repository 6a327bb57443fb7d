# Save as .github/workflows/ctx.yml, with OWNER/ctx@REF naming the repository that you get ctx from.
name: ctx
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/ctx@REF
        with:
          strict: true
