packages:
  - packages/*
  - tests

catalog:
  yaml: ^2.9.1
  zod: ^4.6.7

autoInstallPeers: false

ignoredBuiltDependencies:
  - esbuild
