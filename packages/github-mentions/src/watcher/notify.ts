import { errorMessage, isPluginError } from "@hermes/plugin-sdk";
import { withDeadline } from "../github/transport.ts";
import type { Notice } from "../setup.ts";
import type { Request } from "../store/schemas.ts";
import { sha256 } from "../text.ts";
import type { Session } from "./session.ts";

const MOST_TRIES = 3;

/** Sends one chat message about a request. A failure is logged and never holds up the work. */
export async function notify(
  { setup }: Session,
  { to, work_id, url }: Request,
  occasion: string,
  text: string,
  kind: Notice["kind"] = "notice",
): Promise<boolean> {
  if (!to) return true;
  try {
    await withDeadline(
      setup.signal,
      (signal) =>
        new Promise<void>((resolve, reject) => {
          signal.addEventListener("abort", () => reject(signal.reason));
          const id = sha256(work_id + occasion);
          setup.notifier.send({ to, text, id, kind }).then(resolve, reject);
        }),
    );
    setup.notice("chat", undefined);
    return true;
  } catch (error) {
    setup.signal.throwIfAborted();
    // Discord is on by default, so for many its absence is no news.
    const isDefault = to.platform === "discord" && !to.chat_id && isPluginError(error);
    setup.log[isDefault ? "info" : "warn"](
      `no notice about ${url} reached ${to.platform}: ${errorMessage(error)}`,
    );
    if (!isDefault) {
      const advice = "Send /github-mentions set in the chat that should get them.";
      setup.notice("chat", `News of GitHub requests does not reach ${to.platform}. ${advice}`);
    }
    return false;
  }
}

/** Sends the first notices. A gateway that has just started may need a second try. */
export async function announce(session: Session): Promise<void> {
  const down = new Set<string | undefined>();
  for (const [id, request] of [...session.open]) {
    const { announcement, to } = request;
    if (!announcement) continue;
    const { text, tries } = announcement;
    const place = `${to?.platform}:${to?.chat_id}`;
    const sent = !down.has(place) && (await notify(session, request, `taken${tries}`, text));
    if (!sent) down.add(place);
    const again = !sent && tries + 1 < MOST_TRIES;
    await session.change(id, request, {
      announcement: again ? { text, tries: tries + 1 } : undefined,
    });
  }
}
