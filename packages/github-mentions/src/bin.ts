#!/usr/bin/env node
import { runStandalone } from "./standalone/command-line.ts";

const stopped = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stopped.abort());

process.exitCode = await runStandalone(process.argv.slice(2), {
  env: process.env,
  print: console.log,
  printError: console.error,
  signal: stopped.signal,
});
