import type { Setup } from "../setup.ts";
import { type Print, parseFlags, usage } from "./arguments.ts";
import { changeRequests, repin } from "./requests.ts";
import { readStatus } from "./status.ts";

/** Runs a subcommand that both modes have, and returns its exit code. */
export async function runShared(
  name: string,
  args: string[],
  open: () => Setup,
  print: Print,
  extraStatus: () => Promise<object> = async () => ({}),
): Promise<number> {
  const word = (what: string): string => parseFlags(args, {}, [what]).positionals[0] ?? "";
  switch (name) {
    case "run": {
      const flags = { once: { type: "boolean" }, "dry-run": { type: "boolean" } } as const;
      const { values } = parseFlags(args, flags);
      const { dryRun, runWatcher } = await import("../watcher/watcher.ts");
      const worked = values["dry-run"] ? dryRun(open(), print) : runWatcher(open(), values);
      return (await worked) ? 0 : 1;
    }
    case "status":
      parseFlags(args, {});
      print(JSON.stringify({ ...(await readStatus(open())), ...(await extraStatus()) }, null, 2));
      return 0;
    case "explain": {
      const link = word("the link to explain");
      print(await (await import("./explain.ts")).explain(open(), link));
      return 0;
    }
    case "retry":
    case "drop": {
      const id = word("a request's id, or all");
      await changeRequests(open(), name, id, print);
      return 0;
    }
    case "repin": {
      const login = word("a login");
      await repin(open(), login, print);
      return 0;
    }
    case "doctor":
      parseFlags(args, {});
      return (await (await import("./doctor.ts")).doctor(open(), print)) ? 0 : 1;
    default:
      throw usage(name ? `there is no subcommand "${name}"` : "name a subcommand");
  }
}
