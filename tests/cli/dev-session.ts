import { expect, onTestFinished } from "vitest";
import type { Home } from "../hosts/support/home.ts";
import { start } from "../hosts/support/process.ts";
import { cliPath } from "./support.ts";

/** A command that keeps running, such as `dev` or `logs -f`. It is killed when the test ends. */
export function keepRunning(home: Home, args: string[], env: NodeJS.ProcessEnv = {}) {
  const { child, ended } = start(process.execPath, [cliPath, "--home", home.path, ...args], {
    env: { ...process.env, HERMES_BIN: "/no-hermes", TZ: "UTC", ...env },
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  let unread = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (chunk) => {
      unread += chunk;
    });
  }
  return {
    /** Waits for `text`, and passes over the output up to it. */
    async shows(text: string): Promise<void> {
      await expect.poll(() => unread, { timeout: 45_000, interval: 20 }).toContain(text);
      unread = unread.slice(unread.indexOf(text) + text.length);
    },
    stop(signal: NodeJS.Signals = "SIGINT") {
      child.kill(signal);
      return ended;
    },
  };
}

/** TypeScript in two files. The error is thrown on line 3 of src/fail.ts. */
export function draftFiles(greeting: string, more = ""): Record<string, string> {
  return {
    "src/fail.ts": `type Never = never;\nexport function fail(): Never {\n  throw new Error("on purpose");\n}\n`,
    "src/index.ts": `import { definePlugin } from "@hermes/plugin-sdk";
import { fail } from "./fail.ts";
const greeting: string = "${greeting}";
export default definePlugin({ name: "draft", description: "For a test", ${more}
  decisions: { pre_llm_call: { reads: ["user_message"], decide({ user_message }, ctx) {
    ctx.log.info("deciding");
    console.log("printed \\u001b[2J");
    return user_message?.includes("throw") ? fail() : { context: greeting };
  } } },
  commands: { greet: { description: "Greets", run: (args) => (args ? fail() : greeting) } },
});`,
  };
}
