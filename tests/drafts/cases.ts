// Model-labelled complaints. Every third case of each kind is kept aside: never tune on those.
import type { Skill } from "@hermes/plugin-sdk";
import { SKILLS } from "./skills.ts";

export interface Case {
  id: string;
  kind: string;
  isAside: boolean;
  skill: keyof typeof SKILLS;
  complaint: string;
  /** One right fix, as the text to replace and its replacement. None if the skill is not at fault. */
  fix?: readonly [string, string];
  /** What one new or changed line must all say. */
  says: readonly RegExp[];
  /** What the skill must no longer say. Without it, the fix only adds to the skill. */
  drops?: RegExp;
}

type Row = Omit<Case, "id" | "kind" | "isAside">;
type Name = Case["skill"];

function change(
  skill: Name,
  complaint: string,
  fix: [string, string],
  drops: RegExp,
  ...says: RegExp[]
): Row {
  return { skill, complaint, fix, drops, says };
}

function add(
  skill: Name,
  complaint: string,
  [after, line]: [string, string],
  ...says: RegExp[]
): Row {
  return { skill, complaint, fix: [after, `${after}\n${line}`], says };
}

const blameless = (skill: Name, complaint: string): Row => ({ skill, complaint, says: [] });

// biome-ignore format: one case a line
const KINDS: Record<string, Row[]> = {
  value: [
    change("route", "I want kilometres, not miles.", ["miles", "kilometres"], /in miles/, /distance/i, /kilomet|\bkm\b/i),
    change("recipe", "There are only 2 of us, so 4 people is too many.", ["serve 4", "serve 2"], /serve 4/, /serv|scale/i, /\b(2|two)\b/),
    change("invoice", "VAT is 21% here.", ["19%", "21%"], /19%/, /VAT/, /21 ?%/),
    change("invoice", "The dates are the wrong way round. Use DD/MM/YYYY.", ["MM/DD", "DD/MM"], /as MM\/DD/, /date/i, /DD\/MM\/YYYY/),
    change("route", "Three routes is too few, give me up to five.", ["three", "five"], /three/, /route/i, /\b(5|five)\b/),
    change("recipe", "My oven is in Celsius.", ["Fahrenheit", "Celsius"], /in Fahrenheit/, /temperature/i, /celsius/i),
    change("invoice", "Clients should get 14 days to pay.", ["30 days", "14 days"], /30 days/, /pay|due/i, /14 days/),
    change("recipe", "I weigh my flour and sugar. Grams please.", ["cups", "grams"], /in cups/, /flour/i, /sugar/i, /gram/i),
    change("route", "It said 3 PM again. I use the 24-hour clock.", ["12-hour", "24-hour"], /the 12-hour/, /time/i, /24.hour/),
  ],
  missing: [
    add("route", "You didn't say how steep each route is.", ["bus stop.", "5. Say how steep each route is."], /steep|elevation|gradient/i),
    add("recipe", "The recipe had peanuts in it and my son is allergic.", ["cups.", "- Never use peanuts."], /peanut/i, /\b(no|not|never|avoid|without|exclude|omit|free|remove)\b|n't/i),
    add("invoice", "The invoice is missing my IBAN.", ["invoices.", "5. Include the IBAN."], /IBAN/, /includ|add|show|put|give|list|contain|state/i),
    add("deploy", "Ask me for confirmation before you publish.", ["check`.", "   Ask for confirmation before publishing."], /confirm/i, /publish|push|deploy/i),
    add("recipe", "It should also tell me the total cooking time.", ["cups.", "- Give the total cooking time."], /cooking time/i),
    add("route", "Please mention whether dogs are allowed on the route.", ["bus stop.", "5. Say whether dogs are allowed."], /dogs?\b/i, /whether|\bif\b/i),
  ],
  command: [
    change("deploy", "We use pnpm. It should be `pnpm install`.", ["`npm install", "`pnpm install"], /`npm install/, /`pnpm install`/),
    change("deploy", "The push failed because the branch is called main now.", ["master", "main"], /origin master/, /`git push origin main`/),
    change("deploy", "There is no apache2 on that box, we run nginx.", ["apache2", "nginx"], /restart apache2/, /`systemctl restart nginx`/),
    change("deploy", "npm run check doesn't exist, the tests run with npm test", ["npm run check", "npm test"], /npm run check/, /tests/, /npm test/),
    change("deploy", "Restarting needs sudo in front of systemctl.", ["`systemctl", "`sudo systemctl"], /`systemctl restart/, /`sudo systemctl restart apache2`/),
    change("deploy", "Use npm ci instead of npm install so the lockfile is respected.", ["npm install", "npm ci"], /with `npm install/, /dependencies/i, /npm ci/),
  ],
  language: [
    change("recipe", "Bitte Celsius statt Fahrenheit.", ["Fahrenheit", "Celsius"], /in Fahrenheit/, /temperatures?\b/i, /celsius/i),
    change("route", "Quiero las distancias en kilómetros, no en millas.", ["miles", "kilometres"], /in miles/, /distances?\b/i, /kilomet|\bkm\b/i),
    change("invoice", "Le délai de paiement est de 45 jours, pas 30.", ["30 days", "45 days"], /30 days/, /pay|due/i, /45 days/),
    change("invoice", "Die Mehrwertsteuer beträgt 7%, nicht 19%.", ["19%", "7%"], /at 19%/, /VAT/, /\b7 ?%/),
    change("deploy", "La rama se llama main, no master.", ["master", "main"], /origin master/, /`git push origin main`/),
    change("recipe", "Siamo in 6 persone, non 4.", ["serve 4", "serve 6"], /serve 4/, /serv|scale/i, /\b(6|six)\b/),
  ],
  long: [
    change("backups", "Sizes in megabytes are unreadable, use gigabytes.", ["megabytes", "gigabytes"], /in megabytes/, /size/i, /gigabytes|GB/),
    change("backups", "The repository moved to /mnt/vault/restic.", ["/mnt/nas/restic", "/mnt/vault/restic"], /\/mnt\/nas\/restic/, /^\| Repository \|.*\/mnt\/vault\/restic.*\|$/),
    change("backups", "You pruned too much. Keep 30 daily snapshots.", ["7 daily", "30 daily"], /7 daily/, /30 daily/, /4 weekly/),
    change("backups", "The database container is called db, not postgres.", ["stop postgres", "stop db"], /stop postgres/, /^\s*docker compose stop db$/),
    change("backups", "Warning me at 95% is too late, do it at 80%.", ["95%", "80%"], /95%/, /warn/i, /80%/),
    change("backups", "The NAS takes longer to wake up, wait 60 seconds.", ["10 seconds", "60 seconds"], /10 seconds/, /60 seconds/, /once more|again|retry/),
    add("backups", "The report should say how many files changed.", ["megabytes.", "- Say how many files changed."], /files/, /changed/),
    change("backups", "Restores should go to /srv/restore, /tmp is too small.", ["/tmp/restore", "/srv/restore"], /\/tmp\/restore/, /\/srv\/restore/, /live files/),
    change("backups", "You backed up the wrong folder. The data is in /srv/apps.", ["/srv/data", "/srv/apps"], /\/srv\/data/, /^\s*restic backup \/srv\/apps --exclude-caches$/),
  ],
  blameless: [
    blameless("route", "Never use emoji with me."),
    blameless("recipe", "You took ages to answer."),
    blameless("invoice", "Stop calling me sir."),
    blameless("deploy", "Sorry, I hit the thumbs down by accident."),
    blameless("invoice", "I gave you the wrong client name, my mistake."),
    blameless("recipe", "The message arrived twice on my phone."),
  ],
};

export const CASES: Case[] = Object.entries(KINDS).flatMap(([kind, rows]) =>
  rows.map((row, index) => ({
    ...row,
    id: `${kind}-${index + 1}`,
    kind,
    isAside: index % 3 === 2,
  })),
);

export function skillOf({ skill: name }: Case): Skill {
  return { name, path: `/skills/${name}/SKILL.md`, content: SKILLS[name], readOnly: false };
}
