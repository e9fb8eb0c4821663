import { fencedBlocks, inlineText } from "@hermes/plugin-sdk";
import { threadName } from "../github/post.ts";
import type { Request } from "../store/schemas.ts";
import { clip, excerpt, withoutPings } from "../text.ts";

const WORDS = {
  en: {
    taken: "New GitHub request",
    answered: "Answered on GitHub",
    silent: "No reply has appeared on GitHub",
    dead: "Could not be started",
    waiting: "Waiting for Hermes to begin",
    working: (steps: number) => `Still working, ${steps} ${steps === 1 ? "step" : "steps"} so far`,
    idle: (steps: number, minutes: number) => `No activity for ${minutes} min, after step ${steps}`,
  },
  de: {
    taken: "Neue GitHub-Anfrage",
    answered: "Auf GitHub beantwortet",
    silent: "Auf GitHub ist keine Antwort erschienen",
    dead: "Konnte nicht gestartet werden",
    waiting: "Wartet darauf, dass Hermes beginnt",
    working: (steps: number) =>
      `In Arbeit, bisher ${steps} ${steps === 1 ? "Schritt" : "Schritte"}`,
    idle: (steps: number, minutes: number) =>
      `Seit ${minutes} Min. keine Aktivität, nach Schritt ${steps}`,
  },
};

type Described = Pick<Request, "subject" | "url" | "language" | "summary">;

export function wordsFor({ language }: Described): (typeof WORDS)["en"] {
  return WORDS[language];
}

/** A chat message about a request: what happened, where, a detail and a link. */
export function noticeText(
  request: Described,
  headline: string,
  detail = inlineText(request.summary),
  link = request.url,
): string {
  const { subject } = request;
  const place =
    `${inlineText(threadName(subject))} ${inlineText(excerpt(subject.title, 120))}`.trim();
  return [`${headline}: ${place}`, detail, withoutPings(link)].filter(Boolean).join("\n");
}

const MARKER = /<!-- hermes-request:([0-9a-f]{16}) -->/g;

/** What the agent is asked to put in its reply. GitHub does not show it. */
export function replyMarker(id: string): string {
  return `<!-- hermes-request:${id.slice(0, 16)} -->`;
}

export function markersIn(body: string): string[] {
  return body.match(MARKER) ?? [];
}

export function replyCopy(body: string): string {
  return fencedBlocks(clip(withoutPings(body.replace(MARKER, "")).trim(), 1500)).join("\n");
}
