import { attach } from "@hermes/host-telegram";
import reactionLedger from "@hermes/reaction-ledger";
import { Bot } from "node-telegram-bot-api";

const bot = new Bot(process.env.TELEGRAM_BOT_TOKEN, { apiRoot: process.env.TELEGRAM_API_ROOT });
bot.command("ping", (ctx) => ctx.reply("pong"));
const agent = async ({ text }) => `You said: ${text}`;
const host = attach(bot, { plugins: [reactionLedger], allow: [process.env.USER_ID], agent });
process.once("SIGINT", () => host.close());
await host.run();
