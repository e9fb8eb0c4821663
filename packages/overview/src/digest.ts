import type { Address, Delivery, Schedule } from "@hermes/plugin-sdk";
import { renderScreen } from "@hermes/plugin-sdk/ledger";
import { askedSpan } from "@hermes/report";
import { clockOf } from "./command.ts";
import { overviewScreen } from "./screen.ts";
import type { OverviewContext, Settings } from "./settings.ts";

const WEEKLY = { cron: "0 9 * * 1", days: 7 };
const NAMED = new Map([
  ["weekly", WEEKLY],
  ["true", WEEKLY],
  ["daily", { cron: "0 9 * * *", days: 1 }],
  ["monthly", { cron: "0 9 1 * *", days: 30 }],
  ["false", { cron: "off", days: 0 }],
]);
const MOST_DAYS = 366;
const UNDELIVERED = "digest-undelivered";
const ADVICE = 'Name a chat in digest_to, or set digest to "off".';

function scheduleOf({ digest }: Settings): { cron: string; days: number } {
  return NAMED.get(String(digest).toLowerCase()) ?? { ...WEEKLY, cron: String(digest) };
}

/** The window word for a length of time. A change of the clocks leaves a day a day. */
function windowWord(seconds: number): string {
  const hours = Math.max(1, Math.round(seconds / 3600));
  if (hours < 23) return `${hours}h`;
  const days = Math.min(MOST_DAYS, Math.round(hours / 24));
  return days === 1 ? `${hours <= 25 ? 24 : hours}h` : `${days}d`;
}

async function recipientOf({ settings, owners }: OverviewContext): Promise<Address | undefined> {
  if (!settings.digest_to) return (await owners.chats())[0];
  const { platform, chat_id, thread_id } = settings.digest_to;
  return { platform, chat_id: chat_id?.toString(), thread_id: thread_id?.toString() };
}

export const digest: Schedule<OverviewContext, Settings> = {
  description: "Sends an owner the overview of the time since the last digest",
  cron: (settings) => scheduleOf(settings).cron,
  async run(ctx) {
    const to = await recipientOf(ctx);
    if (!to)
      return ctx.notice(
        UNDELIVERED,
        `The digest was not sent: no owner's chat is known. ${ADVICE}`,
      );
    const clock = clockOf(ctx);
    const { lastDigest = ctx.due - scheduleOf(ctx.settings).days * 86_400 } =
      await ctx.state.read();
    const span = askedSpan([windowWord(clock.now - lastDigest)], clock);
    const screen = await overviewScreen(ctx.ledgers, {
      span,
      clock,
      heading: "Digest",
      isShort: true,
    });
    const messages = await renderScreen(screen, { format: "chat" });
    for (const [part, text] of messages.entries()) {
      await ctx.outbox.add({ to, text, key: `digest ${ctx.due} ${part}` });
    }
    await ctx.state.update((stored) => {
      stored.lastDigest = clock.now;
    });
  },
};

export function noteDelivery(delivery: Delivery, ctx: OverviewContext): void {
  const fault = delivery.status === "failed" ? delivery.reason : undefined;
  ctx.notice(UNDELIVERED, fault && `The digest could not be delivered: ${fault}. ${ADVICE}`);
}
