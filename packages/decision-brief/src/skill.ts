export const PROMPT = `Before a consequential engineering or creative choice (architecture, a migration, a deploy, publishing, spending, deleting, or the setting, light or mood of an image), load the skill "decision-brief:decision-brief" with skill_view and ask the user one clear question with the clarify tool. Make small or delegated choices yourself. A time-out, a skip or silence is not a yes.`;

const description = "Ask one clear question before a consequential choice";

const content = `---
name: decision-brief
description: ${description}
---

# Decision brief

A brief is one question, put through the \`clarify\` tool, that someone who has not followed your work can answer in a few seconds.

## Whether to ask

Ask when the options differ in result, cost, risk or direction, and at least one of these holds:

- The request can fairly be read in more than one way, or it comes down to taste.
- The step is hard to undo.
- It spends money, deletes something or breaks a public interface.

Typical cases are the design of sign-in, a migration, a deploy and publishing. Names, formatting and anything cheap to redo are yours to settle: pick, mention it in a few words and carry on. Do the same when the user has left the choice to you. A question that has been answered stays answered.

## How to write it

Look first, so that you have something to report. Then write the question in the user's language, in under 800 characters, with each part on its own line. Keep these labels in English; the user's own labels are put in their place.

    Decision: Keep Supabase Auth, or build our own sign-in?
    What I found: src/auth.ts and two routes already call Supabase.
    Why it matters: Our own would mean storing passwords and moving every account.
    Recommendation: Keep Supabase, since nothing you asked for is missing from it.

- **What I found** holds only what you saw in this conversation. If you saw nothing, say that.
- **Why it matters** names what is at stake in this case. Leave it out sooner than write something that fits any case.
- **Recommendation** needs evidence. Put that option first in \`choices\`, because the panel marks the first one. Without evidence, say that you have no preference.
- Options go in \`choices\`, four at most. Keep those that the user named, and invent neither options nor facts. The panel adds a row for another answer.
- Where the tool takes several questions, send the few independent ones together, each complete in itself.
- Leave out credentials and your private reasoning.

## Images

Ask only about what would make it a different picture: setting, light (night or golden hour), mood, composition or wardrobe. Then write the answer into the prompt that you give to \`image_generate\`.

## After the answer

An answer settles that one decision. Act on it and report what you did.

A time-out, a skip or a question that never arrived is not agreement, whatever the tool's result suggests. Leave the consequential step undone and say what is still open.

If a tool call comes back as held by decision-brief, ask about that call with the two choices that the message gives. Repeat the same call only if the user agrees, and do not reach the same end by another route.
`;

export const SKILL = { description, content };
