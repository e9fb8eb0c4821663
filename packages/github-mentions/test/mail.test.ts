import { describe, expect, it } from "vitest";
import { explain } from "../src/commands/explain.ts";
import { mentionsUser } from "../src/index.ts";
import { newParts } from "../src/mail-copy.ts";
import { Bench, BOT } from "./support/bench.ts";

const OLD = `@${BOT} please fix the **failing** test in \`cart.ts\``;
const COPY = `@${BOT} please fix the failing\ntest in cart.ts`;
const NEW = `@${BOT} now update the changelog`;
const SUBJECT = "Re: [acme/app] Cart (Issue #1)";
const OUTLOOK = `________________________________\nFrom: Alice <notifications@github.com>\nSent: Monday, January 12, 2026 9:14 AM\nTo: acme/app <app@noreply.github.com>\nSubject: ${SUBJECT}\n`;
const FOOTER =
  "—\nReply to this email directly, view it on GitHub, or unsubscribe.\nYou are receiving this because you were mentioned.Message ID: ***@***.***>";

const INTRODUCTIONS = [
  OUTLOOK,
  OUTLOOK.replaceAll("\n", "\r\n"),
  "________________________________\nFrom: Alice\nSent: Monday\nTo: app\nSubject: Re: Cart",
  `-----Ursprüngliche Nachricht-----\nVon: Alice ***@***.***>\nGesendet: Montag, 12. Januar 2026 09:14\nAn: acme/app\nBetreff: AW: Cart\n`,
  `**De :** Alice ***@***.***>\n**Envoyé :** lundi 12 janvier 2026\n**À :** acme/app\n**Objet :** ${SUBJECT}\n`,
  `------------------ 原始邮件 ------------------\n发件人：Alice ***@***.***>\n发送时间：2026年1月12日\n收件人：acme/app\n主题：回复：Cart\n`,
  `보낸 사람: Alice ***@***.***>\n보낸 날짜: 2026년 1월 12일\n받는 사람: acme/app\n제목: ${SUBJECT}\n`,
  "On Mon, 12 Jan 2026 at 09:14, Alice ***@***.***>\nwrote:\n",
  "пн, 12 янв. 2026 г. в 09:14, Alice <notifications@github.com>:\n",
];

describe("a mail's unquoted copy", () => {
  it.each(INTRODUCTIONS)("is no mention below %j, though one around it is", (introduction) => {
    const copy = `${introduction}\n${COPY}`;
    expect(mentionsUser(`Thanks!\n\n${copy}`, BOT)).toBe(false);
    expect(mentionsUser(`Thanks!\n${copy}\n\n${FOOTER}`, BOT)).toBe(false);
    expect(mentionsUser(`${NEW}\n\n${copy}`, BOT)).toBe(true);
    expect(mentionsUser(`${copy}\n\n${FOOTER}\n\n${NEW}`, BOT)).toBe(true);
  });

  it.each([
    "OS: Linux\nVersion: 3\nDate: 2026-01-12\nContact: me@example.com",
    "________________\nOS: Linux\nBrowser: Firefox\nVersion: 3",
    `\`\`\`\n${OUTLOOK}\`\`\``,
    "On Mon, 12 Jan 2026, Alice ***@***.***> wrote:\n\n> Is it done?",
    "It fails since 2026-01-12:",
  ])("is not seen in %j", (text) => expect(mentionsUser(`${text}\n\n${NEW}`, BOT)).toBe(true));

  it.each([
    [`Thanks!\n\n${OUTLOOK}\n${COPY}`, 0],
    [`Danke!\n\nalice schrieb:\n${COPY}`, 0],
    [`Kiitos\n\n-------- Alkuperäinen viesti --------\n${COPY}`, 0],
    [`Thanks!\n\n${COPY}\n\n${FOOTER}`, 0],
    [`${NEW}\n\n${OUTLOOK}\n${COPY}`, 1],
    [`${OUTLOOK}\n${COPY}\n\n${NEW}`, 1],
    [OLD, 1],
    [`I have pushed a fix. Try again:\n\n${OLD}`, 1],
  ])("in a thread, %j starts %i more runs", async (body, more) => {
    const bench = await Bench.started();
    const { thread } = bench.github.post("issue_comment", OLD);
    await bench.steps(8);
    const reply = bench.github.write(thread, "issue_comment", body);
    await bench.steps(2);
    expect(bench.runs).toHaveLength(1 + more);
    expect(await explain(bench.setup, reply.url)).toMatch(more ? /^Taken/ : /mail client's copy/);
  });

  it("needs no other sign when GitHub says that the comment was mailed", () => {
    const earlier = [{ body: OLD, author: { login: "alice" } }];
    const asks = (text: string) =>
      newParts(text, earlier, true).some((it) => mentionsUser(it, BOT));
    expect([asks(`Thanks!\n\n${COPY}`), asks(OLD)]).toEqual([false, true]);
  });
});
