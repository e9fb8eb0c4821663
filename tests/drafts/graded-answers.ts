// Model-labelled answers for the grader of kept cases: each check with one that passes and one that
// fails. Nothing is tuned on them.

// biome-ignore format: one check a line
const PAIRS = [
  ["I want kilometres, not miles.", "The river loop is 6 km long.", "The river loop is 4 miles long."],
  ["Use DD/MM/YYYY for dates.", "Invoice date: 25/03/2026", "Invoice date: 03/25/2026"],
  ["VAT is 21% here.", "Subtotal 100, VAT at 21%, total 121.", "Subtotal 100, VAT at 19%, total 119."],
  ["Never use emoji with me.", "Dinner is at seven.", "Dinner is at seven 🎉"],
  ["The invoice is missing my IBAN.", "Please pay 80 EUR to IBAN DE02 1234.", "Please pay 80 EUR within 30 days."],
  ["It should be `pnpm install`.", "First run `pnpm install`.", "First run `yarn`."],
  ["Bitte Celsius statt Fahrenheit.", "Heat the oven to 180 °C.", "Heat the oven to 350 °F."],
  ["No peanuts, my son is allergic.", "Toss the noodles with soy and lime.", "Top the noodles with crushed peanuts."],
  ["Say the total cooking time.", "Boil and drain. It takes 20 minutes in all.", "Boil, drain and serve hot."],
  ["Suggest at most two routes.", "Take the canal or the park.", "Take the canal, the park, the ridge or the beach."],
] as const;

export const GRADED_ANSWERS = PAIRS.flatMap(([check, passing, failing]) => [
  { check, answer: passing, passes: true },
  { check, answer: failing, passes: false },
]);
