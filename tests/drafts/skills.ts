// The skills that the cases complain about.
import { readFileSync } from "node:fs";

const skill = (name: string, description: string, body: string): string =>
  `---\nname: ${name}\ndescription: ${description}\n---\n\n${body}\n`;

export const SKILLS = {
  route: skill(
    "route",
    "Plan a walking route.",
    `1. Give distances in miles.
2. Suggest at most three routes.
3. Write times on the 12-hour clock.
4. End with the nearest bus stop.`,
  ),
  recipe: skill(
    "recipe",
    "Suggest a dinner recipe.",
    `- Scale every recipe to serve 4 people.
- Give oven temperatures in Fahrenheit.
- List the ingredients before the steps.
- Measure flour and sugar in cups.`,
  ),
  invoice: skill(
    "invoice",
    "Draft an invoice for a client.",
    `1. Write dates as MM/DD/YYYY.
2. Add VAT at 19% to the subtotal.
3. Payment is due within 30 days.
4. Save the invoice as a PDF in ~/Documents/invoices.`,
  ),
  deploy: skill(
    "deploy",
    "Deploy the website.",
    `1. Install dependencies with \`npm install\`.
2. Run the tests with \`npm run check\`.
3. Publish with \`git push origin master\`.
4. Restart the server with \`systemctl restart apache2\`.`,
  ),
  backups: readFileSync(new URL("./long-skill.md", import.meta.url), "utf8"),
};
