import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { readFiles, readTexts } from "./files.ts";

const WRITER = `
  const fs = require("node:fs");
  console.log("started");
  setInterval(() => {
    fs.mkdirSync("state.lock");
    fs.writeFileSync("state.lock/claim", "");
    fs.writeFileSync("state.tmp", "whole");
    fs.renameSync("state.tmp", "state.json");
    fs.rmSync("state.lock", { recursive: true });
  });`;

it("reads a folder in which another process takes locks and replaces files", async () => {
  const folder = mkdtempSync(join(tmpdir(), "live-"));
  writeFileSync(join(folder, "state.json"), "whole");
  const writer = spawn(process.execPath, ["--eval", WRITER], { cwd: folder });
  const exited = once(writer, "exit");
  onTestFinished(async () => {
    writer.kill();
    await exited;
    rmSync(folder, { recursive: true });
  });
  await once(writer.stdout, "data");
  const seen = Array.from({ length: 3000 }, () => String(readFiles(folder).get("state.json")));
  expect(new Set(seen)).toEqual(new Set(["whole"]));
});

it("fails on a missing folder, which must not pass for an empty one", () => {
  expect(() => readTexts(join(import.meta.dirname, "missing"))).toThrow("ENOENT");
});
