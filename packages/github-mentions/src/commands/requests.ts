import { PluginError } from "@hermes/plugin-sdk";
import type { Setup } from "../setup.ts";
import type { Request } from "../store/schemas.ts";
import { Store } from "../store/store.ts";
import { sha256 } from "../text.ts";
import { type Print, usage } from "./arguments.ts";

function requeued(request: Request, now: number): Request | string {
  const { status, body, work_id } = request;
  if (status === "queued" || status === "running" || status === "answered")
    return `it is ${status}`;
  if (body === undefined) return "its text is not kept; mention the bot again";
  // Hermes would answer "duplicate" to an id that has run.
  const rerun = request.accepted ? { work_id: sha256(`${work_id}retry`), sent_at: undefined } : {};
  const fresh = { failures: 0, error: undefined, reported: undefined, accepted: undefined };
  return { ...request, ...rerun, ...fresh, status: "queued", due_at: now };
}

function dropped(request: Request): Request | string {
  if (request.status === "answered" || request.status === "dropped")
    return `it is ${request.status}`;
  return { ...request, status: "dropped", due_at: undefined, announcement: undefined };
}

async function select(store: Store, name: string, command: string): Promise<string[]> {
  if (name === "all") {
    const all = [...(await store.requests.all(() => undefined))];
    return all.filter(([, { status }]) => status === "dead").map(([id]) => id);
  }
  if (!/^[0-9a-f]{4,64}$/.test(name)) throw usage(`give an id from "${command} status", or all`);
  const ids = store.requests.ids().filter((id) => id.startsWith(name));
  if (ids.length === 1) return ids;
  const fault = ids.length === 0 ? "no request has" : "several requests have";
  throw new PluginError("refused", `${fault} the id ${name}; "${command} status" lists them`);
}

/** `retry` and `drop`. They work while the worker runs. */
export async function changeRequests(
  setup: Setup,
  action: "retry" | "drop",
  name: string,
  print: Print,
): Promise<void> {
  const store = new Store(setup);
  await store.watch();
  const ids = await select(store, name, setup.command);
  if (ids.length === 0) print("There are no dead letters.");
  for (const id of ids) {
    let wasRunning = false;
    const changed = await store.requests.update(id, (old) => {
      wasRunning = old?.status === "running";
      const result = old && (action === "retry" ? requeued(old, setup.now()) : dropped(old));
      if (typeof result !== "string") return result;
      throw new PluginError("refused", `cannot ${action} ${id.slice(0, 8)}: ${result}`);
    });
    await store.nudges.update(id, () => true);
    print(`${action === "retry" ? "Queued" : "Dropped"} ${id.slice(0, 8)}: ${changed?.url}`);
    if (wasRunning) print("Hermes already has it, and its turn goes on.");
  }
}

export async function repin(setup: Setup, name: string, print: Print): Promise<void> {
  const login = name.replace(/^@/, "").toLowerCase();
  if (!setup.settings.allowed_authors.includes(login)) {
    throw new PluginError("refused", `@${login} is not in allowed_authors; add it there first`);
  }
  const store = new Store(setup);
  await store.watch();
  await store.changeWatch(({ authors }) => ({
    authors: authors.filter((pin) => pin.login !== login),
  }));
  print(`The next poll pins @${login} to the account that has that login now.`);
}
