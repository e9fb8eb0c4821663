#!/usr/bin/env node
import { main } from "./main.ts";
import { exit } from "./terminal.ts";

await exit(await main(process.argv.slice(2)));
