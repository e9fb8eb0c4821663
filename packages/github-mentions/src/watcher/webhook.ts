import { createHmac } from "node:crypto";
import { errorMessage, isRecord } from "@hermes/plugin-sdk";
import { systemErrorCode } from "@hermes/plugin-sdk/storage";
import { readBody, withDeadline } from "../github/transport.ts";
import type { Setup } from "../setup.ts";

export interface Delivery {
  route: string;
  event: string;
  id: string;
  body: string;
}

export type Outcome =
  | { result: "accepted" }
  /**
   * `unreachable`, `busy`, `ignored` and `refused` mean that nothing ran. After `unknown`, Hermes
   * may have it.
   */
  | { result: "unreachable" | "busy" | "ignored" | "refused" | "unknown"; reason: string };

const ACCEPTED = ["accepted", "delivered", "duplicate", "coalesced"];
const NEVER_CONNECTED = ["ECONNREFUSED", "ENOTFOUND", "EADDRNOTAVAIL", "ENETUNREACH"];

function statusIn(text: string): unknown {
  try {
    const reply: unknown = JSON.parse(text);
    return isRecord(reply) ? reply.status : undefined;
  } catch {
    return undefined;
  }
}

function interpret(status: number, said: unknown, route: string, command: string): Outcome {
  const ok = status === 200 || status === 202;
  if (ok && ACCEPTED.includes(String(said))) return { result: "accepted" };
  const again = `install the routes ("${command} routes") and restart Hermes`;
  if (ok && said === "ignored") {
    return {
      result: "ignored",
      reason: `the route ${route} ignored it; check its events and filters`,
    };
  }
  if (status === 429) return { result: "busy", reason: `the route ${route} is at its rate limit` };
  const advice: Record<number, string> = {
    401: `its secret differs from ours, or this Hermes does not expand variables; ${again}`,
    403: "it is disabled or has no secret",
    404: `it is missing or bound to another profile; ${again}`,
    413: "raise the listener's max_body_bytes",
  };
  const reason = `the route ${route} answered HTTP ${status}: ${advice[status] ?? "check webhook_url and Hermes' log"}`;
  return { result: status >= 300 && status < 500 ? "refused" : "unknown", reason };
}

/** POSTs to a route of Hermes' webhook listener, signed for this moment. */
export async function postToHermes(
  setup: Pick<Setup, "settings" | "secret" | "now" | "signal" | "fetch" | "command">,
  { route, event, id, body }: Delivery,
): Promise<Outcome> {
  const { webhook_url } = setup.settings;
  const time = String(Math.floor(setup.now()));
  const headers = {
    "content-type": "application/json",
    "x-github-event": event,
    "x-request-id": id,
    "x-webhook-timestamp": time,
    "x-webhook-signature-v2": createHmac("sha256", setup.secret())
      .update(`${time}.${body}`)
      .digest("hex"),
  };
  try {
    return await withDeadline(setup.signal, async (signal) => {
      const url = `${webhook_url}/${encodeURIComponent(route)}`;
      const init = { method: "POST", headers, body, signal, redirect: "manual" } as const;
      const response = await setup.fetch(url, init);
      const said = statusIn(await readBody(response, 65_536));
      return interpret(response.status, said, route, setup.command);
    });
  } catch (error) {
    setup.signal.throwIfAborted();
    const cause = (error instanceof Error && error.cause) || error;
    if (NEVER_CONNECTED.includes(systemErrorCode(cause) ?? "")) {
      const reason = `nothing listens at ${webhook_url}; start the gateway with the routes installed`;
      return { result: "unreachable", reason };
    }
    return { result: "unknown", reason: `Hermes did not answer: ${errorMessage(cause)}` };
  }
}
