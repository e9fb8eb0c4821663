import { Driver, memoryMb } from "./driver.ts";
import { homeWithRows } from "./homes.ts";
import { compare, printFigure } from "./results.ts";
import { LEDGERS, RECENT_ROWS } from "./rows.ts";

const MILLION = 1_000_000;

const ours = (driver: Driver, name: string, args: string, rows: number) => () =>
  driver.report("command", { name, args: `${args} wide` }, rows);

function againstBaseline(driver: Driver, name: string, rows: number) {
  return {
    ours: ours(driver, name, "all", rows),
    against: () => driver.report("baseline_report", { name }, rows),
  };
}

async function warmedUp(report: () => Promise<number>): Promise<() => Promise<number>> {
  for (let round = 0; round < 5; round++) await report();
  return report;
}

export async function reports(): Promise<void> {
  const homes = [
    await homeWithRows(RECENT_ROWS),
    await homeWithRows(MILLION / 10),
    await homeWithRows(MILLION),
  ];
  for (const name of Object.keys(LEDGERS)) {
    await Driver.use(homes[0], (small) =>
      Driver.use(homes[1], (medium) =>
        Driver.use(homes[2], async (large) => {
          for (const driver of [small, medium, large]) await driver.do("fire_everything");
          await warmedUp(ours(small, name, "all", RECENT_ROWS));
          await compare(`\`/${name} all\`, 5,000 rows, warm`, {
            rounds: 30,
            ...againstBaseline(small, name, RECENT_ROWS),
          });
          await compare(`\`/${name} all\`, a million rows`, {
            rounds: 3,
            ...againstBaseline(large, name, MILLION),
          });
          const [node, python] = [large.nodePids()[0], large.pid].map((pid) =>
            memoryMb(pid, "VmHWM"),
          );
          printFigure(
            "Its peak memory",
            `${node.toFixed(0)} MB (baseline ${python.toFixed(0)} MB)`,
          );
          await compare(`\`/${name}\` over a million rows of history, against none`, {
            rounds: 30,
            ours: await warmedUp(ours(large, name, "", RECENT_ROWS)),
            against: await warmedUp(ours(small, name, "", RECENT_ROWS)),
          });
          await compare(`\`/${name} all\`, ten times the rows`, {
            rounds: 5,
            ours: ours(large, name, "all", MILLION),
            against: await warmedUp(ours(medium, name, "all", MILLION / 10)),
          });
        }),
      ),
    );
  }
}
