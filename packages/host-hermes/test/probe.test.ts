import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterEach, beforeEach, expect, it } from "vitest";
import { probeHermes } from "../src/probe.ts";

const PLUGINS = 'VALID_HOOKS: set[str] = {\n  "one", # may return {"no": 1}\n  "two",\n}\n';
let root;

function write(files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text, { mode: 0o755 });
  }
}

beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), "hermes-probe-"));
});
afterEach(() => rmSync(root, { recursive: true }));

it("reads a pip install behind a link on PATH", () => {
  write({
    "venv/bin/hermes": "",
    "venv/lib/python3.12/site-packages/hermes_cli/plugins.py": PLUGINS,
    "venv/lib/python3.12/site-packages/hermes_agent-0.22.5.dist-info/METADATA": "",
  });
  const bin = join(root, "hermes");
  symlinkSync(join(root, "venv/bin/hermes"), bin);
  expect(probeHermes({ PATH: root })).toEqual({
    bin,
    source: join(root, "venv/lib/python3.12/site-packages"),
    version: "0.22.5",
    hooks: ["one", "two"],
  });
});

it("follows a launcher script to a checkout", () => {
  write({
    "local/bin/hermes": `#!/bin/sh\nexec "${root}/my agent/venv/bin/hermes" "$@"\n`,
    "my agent/hermes_cli/plugins.py": PLUGINS,
    "my agent/hermes_cli/__init__.py": '__version__ = "0.21.5"\n',
  });
  expect(probeHermes({ HERMES_BIN: join(root, "local/bin/hermes") })).toMatchObject({
    version: "0.21.5",
    hooks: ["one", "two"],
  });
});

it.each(["venv/bin/hermes", "wrapper/bin/hermes"])("finds a distant checkout from %s", (bin) => {
  write({
    "venv/bin/hermes": "",
    "venv/lib/python3.11/site-packages/hermes_agent-0.20.1.dist-info/direct_url.json": `{"url": "file://${root}/far/away"}`,
    "wrapper/bin/hermes": `#!/bin/sh\nPYTHONPATH=${root}/far/away exec python3 -m hermes_cli.main\n`,
    "far/away/hermes_cli/plugins.py": PLUGINS,
  });
  expect(probeHermes({ HERMES_BIN: join(root, bin) })?.hooks).toEqual(["one", "two"]);
});

it("claims nothing about a hook list that is computed", () => {
  write({ "bin/hermes": "", "hermes_cli/plugins.py": 'VALID_HOOKS = {"one", *MORE}\n' });
  expect(probeHermes({ PATH: join(root, "bin") })).toEqual({
    bin: join(root, "bin/hermes"),
    source: root,
  });
});

it("finds nothing where there is no Hermes", () => {
  expect(probeHermes({ PATH: root })).toBeUndefined();
});
