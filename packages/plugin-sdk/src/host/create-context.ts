import { rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { BaseContext } from "../context.ts";
import { storageError } from "../errors.ts";
import { ownersFor } from "../owners.ts";
import type { HostConfig, Outbox, ServiceName, Services, Skills } from "../services.ts";
import { makeFolder } from "../storage/folder.ts";
import type { Call, Caller } from "./host.ts";
import { createModel } from "./model.ts";
import { RESUME_FILE } from "./paths.ts";
import type { RunningPlugin } from "./running-plugin.ts";

function refusal(running: RunningPlugin, service: ServiceName): () => Promise<never> {
  return () => Promise.reject(running.lacks(service));
}

/** A service that the host lacks is still there, and says so when it is used. */
const LENDERS: { [N in ServiceName]: (running: RunningPlugin, caller: Caller) => Services[N] } = {
  send: (running, caller) => ({
    send: (message) => running.send(message, caller),
    outbox: running.outbox as Outbox,
  }),
  model(running, caller) {
    const { services } = running.around.host;
    return {
      model: createModel(
        (request) => services?.model?.(request, caller) ?? refusal(running, "model")(),
      ),
    };
  },
  skills(running, caller) {
    const lent = running.around.host.services?.skills;
    const no = refusal(running, "skills");
    const absent: Skills = { view: no, create: no, patch: no, replace: no, isPending: no };
    return { skills: typeof lent === "function" ? lent(caller) : (lent ?? absent) };
  },
  config(running) {
    const no = refusal(running, "config");
    const absent: HostConfig = { read: no, change: no };
    return { config: running.around.host.services?.config ?? absent };
  },
};

function setMarker(file: string, wanted: boolean): void {
  try {
    if (wanted) {
      makeFolder(dirname(file));
      writeFileSync(file, "", { mode: 0o600 });
    } else {
      rmSync(file, { force: true });
    }
  } catch (error) {
    throw storageError("write", file, error);
  }
}

/** The `ctx` for one call: what every plugin gets, and what this one declared. */
export function createContext(running: RunningPlugin, call: Call): BaseContext {
  const { plugin, around, dataDir } = running;
  const origin = call.origin ?? {};
  const ctx: BaseContext & Record<"settings" | "state" | "secrets", unknown> = {
    name: plugin.name,
    host: around.info,
    home: around.host.home,
    dataDir,
    store: running.store,
    log: running.log,
    origin,
    owners: ownersFor(around.host.owners, origin),
    notice: (key, text) => around.notices.set(plugin.name, key, text),
    at: call.at ?? around.clock.now(),
    monotonic: call.monotonic ?? call.at ?? around.clock.monotonic(),
    timeZone: around.host.timeZone,
    settings: running.settings,
    state: running.state,
    secrets: running.secrets,
    now: () => around.clock.now(),
    background: (task) => running.background(task),
    defer: (task) => running.defer(task),
    after: (seconds, task) => running.after(seconds, task),
    resumeAfterRestart: (wanted) => setMarker(join(dataDir, RESUME_FILE), wanted),
    health: () => ({ ...running.health }),
  };
  for (const need of plugin.needs) {
    Object.assign(ctx, LENDERS[need](running, { plugin: plugin.name, origin, scope: call.scope }));
  }
  return ctx;
}
