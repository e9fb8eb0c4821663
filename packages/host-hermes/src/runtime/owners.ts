import type { Address, Origin } from "@hermes/plugin-sdk";
import type { Host } from "@hermes/plugin-sdk/host";

interface DirectChat {
  chat_id: string;
  user_id: string;
}

/** Who may use one chat platform. `access.py` reads it from Hermes. */
export interface PlatformAccess {
  platform: string;
  admins: string[];
  home: { chat_id: string; thread_id: string | null } | null;
  allowed: string[];
  /** People who are on no list may write too. */
  isOpen: boolean;
  directChats: DirectChat[];
}

export interface Access {
  servesChats: boolean;
  platforms: PlatformAccess[];
}

const TERMINALS = ["cli", "tui", "desktop", "acp", "local"];
/** No person is behind these, and a guest can have the agent set up a cron job. */
const UNATTENDED = ["cron", "webhook", "api_server"];
/** The ids that are a user's and also their direct chat's. Elsewhere the two differ. */
const USER_CHAT_IDS: Record<string, RegExp> = {
  telegram: /^\d+$/,
  signal: /^(?!group:)/,
  whatsapp: /^\+?\d+(@(s\.whatsapp\.net|lid))?$/,
  whatsapp_cloud: /^\+?\d+$/,
  slack: /^[UW]/,
  email: /@/,
  sms: /./,
};

const ADVICE =
  "To name an owner, list their user id under `platforms.<platform>.extra.allow_admin_from` in " +
  "Hermes' config.yaml, or have them type /sethome in their direct chat with the bot. " +
  "A terminal is always an owner.";

/** WhatsApp's lists hold phone numbers, and its messages addresses. */
function plainId(platform: string, id: string): string {
  return platform.startsWith("whatsapp") ? id.replace(/^\+|[:@].*$/g, "") : id;
}

function userOfChat({ platform, directChats }: PlatformAccess, chatId = ""): string | undefined {
  if (chatId && USER_CHAT_IDS[platform]?.test(chatId)) return plainId(platform, chatId);
  const [chat, ...others] = directChats.filter(({ chat_id }) => chat_id === chatId);
  // Slack calls a chat of several people direct too.
  return chat && others.length === 0 ? plainId(platform, chat.user_id) : undefined;
}

function ownersOf(access: PlatformAccess): string[] {
  const plain = (ids: string[]) => [...new Set(ids.map((id) => plainId(access.platform, id)))];
  if (access.admins.length > 0) return plain(access.admins);
  const atHome = userOfChat(access, access.home?.chat_id);
  if (atHome) return [atHome];
  const allowed = plain(access.allowed);
  return allowed.length === 1 && !access.isOpen ? allowed : [];
}

/** The owners' user ids on each platform where people write. */
export function ownersByPlatform(platforms: readonly PlatformAccess[]): [string, string[]][] {
  return platforms
    .filter(({ platform }) => ![...UNATTENDED, ...TERMINALS].includes(platform))
    .map((access) => [access.platform, ownersOf(access)]);
}

function chatOf(access: PlatformAccess, user: string): Address[] {
  const { platform, home, directChats } = access;
  const known = [home?.chat_id, ...directChats.map(({ chat_id }) => chat_id), user];
  const chat_id = known.find((id) => userOfChat(access, id) === user);
  if (!chat_id) return [];
  const thread_id = chat_id === home?.chat_id && home.thread_id;
  return [{ platform, chat_id, ...(thread_id && { thread_id }) }];
}

/**
 * Hermes' owners. `read` is asked each time, so that `/sethome` or an edit counts at once. Only a
 * running gateway knows the platforms, so elsewhere their chats come from what it last `recorded`.
 */
export function hermesOwners(
  read: () => Promise<Access>,
  recorded: () => PlatformAccess[] = () => [],
): NonNullable<Host["owners"]> {
  return {
    advice: ADVICE,

    async includes({ platform, chat_id, user_id }: Origin) {
      if (platform && TERMINALS.includes(platform)) return true;
      if (platform && UNATTENDED.includes(platform)) return false;
      const { servesChats, platforms } = await read();
      // A subagent that does not carry its parent's chat is the owner's only in a terminal.
      if (!platform || platform === "subagent") return !servesChats;
      const access = platforms.find((each) => each.platform === platform);
      if (!access) return false;
      // A reaction can lack its actor, whom a direct chat then gives away.
      const user = user_id ? plainId(platform, user_id) : userOfChat(access, chat_id);
      return user !== undefined && ownersOf(access).includes(user);
    },

    async chats() {
      // Node outlives a short run of Hermes, which can then no longer be asked.
      const live = await read().catch(() => undefined);
      const platforms = live?.platforms.length ? live.platforms : recorded();
      const attended = platforms.filter((it) => !UNATTENDED.includes(it.platform));
      const chats = attended.flatMap((access) =>
        ownersOf(access)
          .flatMap((user) => chatOf(access, user))
          .map((chat) => ({ chat, isHome: chat.chat_id === access.home?.chat_id })),
      );
      return chats.sort((a, b) => Number(b.isHome) - Number(a.isHome)).map(({ chat }) => chat);
    },
  };
}
