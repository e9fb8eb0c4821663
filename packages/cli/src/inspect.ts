import { type ChildProcess, fork } from "node:child_process";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isRecord } from "@hermes/plugin-sdk";
import type { PluginManifest } from "@hermes/plugin-sdk/host";
import type { Documents } from "./doctor/documents.ts";
import type { Finding, Problem } from "./doctor/findings.ts";
import { ownPackage } from "./packages/own-packages.ts";
import { interruption } from "./terminal.ts";

const LOAD_LIMIT_SECONDS = Number(process.env.HERMES_PLUGINS_LOAD_SECONDS) || 30;

export interface Subject {
  entry: string;
  label: string;
  /** Checked against the plugin's schema, if given. */
  settings?: unknown;
  /** Its state and the runs of its schedules are checked, if given: in a home, or as read already. */
  stored?: string | Documents | undefined;
  timeZone?: string | undefined;
}

export type Inspection =
  | { loads: false; reason: string; stack?: string | undefined }
  | {
      loads: true;
      manifest: PluginManifest;
      hasUninstall: boolean;
      ledgerFile?: string | undefined;
      /** With the settings and the state that the subject gave. */
      problems: Problem[];
      schedules: Finding[];
    };

function ask(child: ChildProcess, subject: Subject, signal: AbortSignal): Promise<Inspection> {
  return new Promise((resolve) => {
    const finish = (inspection: Inspection): void => {
      clearTimeout(timer);
      signal.removeEventListener("abort", onExit);
      child.off("message", onMessage).off("exit", onExit);
      resolve(inspection);
    };
    const fail = (fault: string): void =>
      finish({ loads: false, reason: `${subject.label} cannot be loaded: ${fault}` });
    const onExit = (): void => fail("importing it ends the process");
    const onMessage = (message: unknown): void => {
      if (isRecord(message) && message.inspection) finish(message.inspection as Inspection);
    };
    const timer = setTimeout(
      () => fail(`importing it takes over ${LOAD_LIMIT_SECONDS} s`),
      LOAD_LIMIT_SECONDS * 1000,
    );
    signal.addEventListener("abort", onExit);
    child.on("message", onMessage).on("exit", onExit);
    child.send(subject, (error) => error && onExit());
  });
}

function startInspector(): ChildProcess {
  const { PATH, HOME, SystemRoot } = process.env;
  return fork(join(ownPackage().folder, "dist", "inspector.js"), {
    cwd: tmpdir(),
    env: { PATH, HOME, SystemRoot },
    execArgv: [],
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  }).on("error", () => undefined);
}

/**
 * Loads plugins in a child process that has a time limit and none of our environment's secrets,
 * so one that hangs or exits is reported instead of taking this process with it.
 */
export async function inspect<T extends Subject>(
  subjects: readonly T[],
): Promise<[T, Inspection][]> {
  const signal = interruption();
  const results: [T, Inspection][] = [];
  let child: ChildProcess | undefined;
  try {
    for (const subject of subjects) {
      child ??= startInspector();
      const inspection = await ask(child, subject, signal);
      signal.throwIfAborted();
      results.push([subject, inspection]);
      if (inspection.loads) continue;
      child.kill("SIGKILL");
      child = undefined;
    }
  } finally {
    child?.kill("SIGKILL");
  }
  return results;
}
