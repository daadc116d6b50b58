version: "2"
run:
  build-tags: [full]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, gocritic, misspell, nolintlint, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
    gocritic:
      # A condition only asks: no `if f(); ok`, and no `if err = f(); err != nil`.
      disable-all: true
      enabled-checks: [initClause, sloppyReassign]
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
