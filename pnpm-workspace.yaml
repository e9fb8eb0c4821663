packages:
  - packages/*
  - tests

catalog:
  # Exact, because host-hermes/src/config/parse.ts uses private members of its lexer.
  yaml: 2.9.1
  zod: ^4.6.7

autoInstallPeers: false

ignoredBuiltDependencies:
  - esbuild
