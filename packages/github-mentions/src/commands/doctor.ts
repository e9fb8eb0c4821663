import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { errorMessage, printableText } from "@hermes/plugin-sdk";
import { systemErrorCode } from "@hermes/plugin-sdk/storage";
import * as z from "@hermes/plugin-sdk/zod";
import { SECRET_REFERENCE } from "../settings.ts";
import type { Setup } from "../setup.ts";
import { pinAuthors, verifyBot } from "../watcher/identity.ts";
import { Session } from "../watcher/session.ts";
import { postToHermes } from "../watcher/webhook.ts";
import type { Print } from "./arguments.ts";

async function checkGitHub(setup: Setup): Promise<string> {
  const session = await Session.open(setup, true);
  await verifyBot(session);
  await pinAuthors(session);
  const unknown = session.watch.authors.find(({ id }) => id === null);
  if (unknown) {
    const advice = `correct allowed_authors, or run "${setup.command} repin ${unknown.login}"`;
    throw new Error(`@${unknown.login} did not exist when it was approved; ${advice}`);
  }
  await session.github
    .request("GET /notifications", z.unknown(), { per_page: 1 })
    .catch((error) => {
      throw new Error(`${errorMessage(error)}; notifications need a classic token with repo scope`);
    });
  return `the token is @${setup.settings.bot}'s and can read notifications`;
}

/** An event that the route does not list passes the signature check, and then runs nothing. */
async function checkRoute(setup: Setup, route: string): Promise<string> {
  const probe = { route, event: "probe", id: randomUUID(), body: "{}" };
  const outcome = await postToHermes(setup, probe);
  if (outcome.result === "ignored") return "it accepts our signature";
  if (outcome.result === "accepted") throw new Error("it runs any event; install it again");
  const unexpanded = await postToHermes({ ...setup, secret: () => SECRET_REFERENCE }, probe);
  throw new Error(
    unexpanded.result === "ignored"
      ? `Hermes uses the variable's name as the secret; run "${setup.command} routes --apply --inline-secret" and restart Hermes`
      : outcome.reason,
  );
}

/** Asks gh as the agent's terminal would, where Hermes removes the token variables. */
function checkGh({ settings }: Setup): Promise<string> {
  const { bot, api_url } = settings;
  const hostname = new URL(api_url).host.replace(/^api\./, "");
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(GH|GITHUB)_\w*TOKEN$/.test(name)),
  );
  const args = ["api", "user", "--hostname", hostname, "--jq", ".login"];
  return new Promise((resolve, reject) => {
    execFile("gh", args, { env, timeout: 20_000 }, (error, output) => {
      const login = output.trim();
      if (!error && login.toLowerCase() === bot) return resolve(`it is logged in as @${bot}`);
      const missing = systemErrorCode(error) === "ENOENT";
      const fault = error ? "it is logged out" : `it is logged in as @${login}`;
      const advice = `run "gh auth login --hostname ${hostname} --with-token" with the bot's token, which needs read:org (if Copilot is your model, first set COPILOT_GITHUB_TOKEN to your own)`;
      reject(
        new Error(
          missing ? `it is not installed; install it and ${advice}` : `${fault}; ${advice}`,
        ),
      );
    });
  });
}

/** Prints one line for each check. Returns whether all passed. */
export async function doctor(setup: Setup, print: Print): Promise<boolean> {
  const { work_route, other_route } = setup.settings;
  const checks: [string, () => Promise<string>][] = [
    ["GitHub", () => checkGitHub(setup)],
    [`route ${work_route}`, () => checkRoute(setup, work_route)],
    [`route ${other_route}`, () => checkRoute(setup, other_route)],
    ["gh on this machine", () => checkGh(setup)],
  ];
  let healthy = true;
  for (const [name, check] of checks) {
    try {
      print(`ok       ${name}: ${await check()}`);
    } catch (error) {
      healthy = false;
      print(`PROBLEM  ${name}: ${printableText(errorMessage(error))}`);
    }
  }
  return healthy;
}
