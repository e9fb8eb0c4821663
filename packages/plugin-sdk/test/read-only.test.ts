import { join } from "node:path";
import { afterEach, expect, it, vi } from "vitest";
import { tryLock, writeFileAtomically } from "../src/index.ts";
import { setUp } from "./ledger/support.ts";

const disk = vi.hoisted(() => ({ isReadOnly: false }));

// What Node does on a read-only mount, which only root could make here.
vi.mock("node:fs", async (original) => {
  const fs = await original();
  return {
    ...fs,
    mkdirSync(path, options) {
      if (!disk.isReadOnly || fs.existsSync(path)) return fs.mkdirSync(path, options);
      const isHidden = options?.recursive || !fs.existsSync(join(path, ".."));
      throw Object.assign(new Error("mkdir failed"), { code: isHidden ? "ENOENT" : "EROFS" });
    },
  };
});

afterEach(() => {
  disk.isReadOnly = false;
});

it("names a read-only disk when a lock or a file needs new folders", async () => {
  const folder = join(setUp().host.home, "not", "yet");
  disk.isReadOnly = true;
  expect(() => tryLock(join(folder, "a.lock"))).toThrow("the file system is read-only");
  await expect(writeFileAtomically(join(folder, "a.json"), "{}")).rejects.toThrow(
    "the file system is read-only",
  );
});

it("holds a ledger's row, names the cause, and writes it once the disk allows", async () => {
  const { host, record, numbers } = setUp();
  disk.isReadOnly = true;
  await record("a", 7);
  expect(await host.command("/calls")).toMatch(/1 row could not be written yet: .*is read-only/);
  disk.isReadOnly = false;
  await host.advance(10);
  expect(await numbers()).toEqual([7]);
});
