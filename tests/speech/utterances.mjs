// What the benchmark says. The matcher may be shaped by `tuning` only: `heldOut` measures it.
import { createHash } from "node:crypto";

export const glossary = [
  ...["Kubernetes", "Grafana", "PostgreSQL", "Tailscale", "Qwen", "Supabase"],
  ...["Vitest", "Ollama", "Anika", "Jiwoo", "Terraform", "Zod"],
];

const tuning = {
  memo: [
    "Memo. Ask Anika to upgrade Kubernetes on Friday.",
    "Memo, the Grafana alert fired twice last night.",
    "Memo: buy oat milk and coffee.",
    "Memo. Move the PostgreSQL backup to Sunday.",
    "Memo call the dentist tomorrow morning.",
    "Memo, try Qwen on the old laptop.",
    "Memo. Tailscale drops when the phone sleeps.",
    "Memo remember to renew the passport.",
    "Memo, Jiwoo wants the slides by noon.",
    "Memo. The Terraform plan needs a review.",
    "Memo: idea for the garden, plant basil by the wall.",
    "Memo, send the invoice before the end of the month.",
  ],
  miss: [
    "Memory is low on the build server.",
    "Memos from last week, where are they?",
    "Demo the new page for me.",
    "Nemo is the fish in that film, right?",
    "Memorial Day is on which date this year?",
    "Show me the memo from Monday.",
    "Mellow music for the evening, please.",
    "Menu ideas for Saturday, please.",
  ],
  koreanMemo: [
    "메모. 내일 오전에 회의가 있습니다.",
    "메모, 우유와 계란을 사야 합니다.",
    "메모 금요일까지 보고서를 보내기.",
  ],
  koreanMiss: ["메모리가 부족합니다.", "메모장을 열어 주세요.", "메모를 보여줘."],
};

const heldOut = {
  memo: [
    "Memo. The Supabase bill doubled this month.",
    "Memo, switch the unit tests to Vitest.",
    "Memo: Ollama needs more disk space.",
    "Memo pick up the parcel after work.",
    "Memo. Anika is away until Tuesday.",
    "Memo, check the settings with Zod before loading them.",
    "Memo: the Kubernetes certificate expires in March.",
    "Memo book a table for four on Thursday.",
    "Memo. Add a Grafana panel for queue length.",
    "Memo, PostgreSQL is slow on the orders table.",
    "Memo: compare Qwen with the model we use now.",
    "Memo water the plants while the neighbours are away.",
    "Memo. Put the printer behind Tailscale.",
    "Memo, thank Jiwoo for the review.",
    "Memo: keep the Terraform state in one bucket.",
    "Memo order new brake pads for the bike.",
    "Memo. Ask Anika whether Supabase can export the logs.",
    "Memo, Ollama crashed when I loaded Qwen.",
    "Memo: Vitest and Zod both need an update.",
    "Memo cancel the gym membership in January.",
    "Memo. The meeting moved to half past three.",
    "Memo, a story idea about a lighthouse keeper.",
    "Memo: the kitchen tap is dripping again.",
    "Memo tell Jiwoo that the Grafana login changed.",
  ],
  miss: [
    "Memory usage keeps growing, can you look?",
    "Memories of the trip would make a nice album.",
    "Memos are piling up, summarise them.",
    "Memorise this phone number for me.",
    "Memoirs worth reading this winter?",
    "Memorandum of understanding, what does that mean?",
    "Memorable quotes about the sea, please.",
    "Memoization, explain it in two lines.",
    "Demo day is next week, help me plan.",
    "Nemo was the captain of which submarine?",
    "Venmo or cash, which is better for rent?",
    "Limo prices to the airport, please.",
    "Meme ideas for the team chat?",
    "Mimosa recipe for six people, please.",
    "Mambo lessons near the office, any good ones?",
    "Minnow or trout, which is smaller?",
    "Metro times for tonight, please.",
    "Member count for the club, what is it now?",
    "Mama wants a cake recipe.",
    "Me, more coffee? No thanks.",
    "Write a memo to the team about Friday.",
    "The memo was too long, shorten it.",
    "My memo from yesterday, read it back.",
    "Remember that I prefer short answers.",
  ],
  koreanMemo: [
    "메모. 치과 예약을 확인해야 합니다.",
    "메모, 다음 주에 서울로 출장을 갑니다.",
    "메모 어머니께 전화하기.",
    "메모. 주말에 집을 청소합니다.",
  ],
  koreanMiss: [
    "메모리 사용량을 알려 주세요.",
    "메모지가 어디에 있나요?",
    "메뉴를 추천해 주세요.",
    "오늘 메모를 읽어 주세요.",
  ],
};

export const utterances = Object.entries({ tuning, heldOut }).flatMap(([set, groups]) =>
  Object.entries(groups).flatMap(([group, texts]) =>
    texts.map((text, index) => {
      const korean = group.startsWith("korean");
      // Shifted by one in every four, so that each voice speaks each kind of pause.
      const voice = korean ? "espeak-ko" : ["john", "ljspeech"][(index + (index >> 2)) % 2];
      const id = createHash("sha256").update(`${voice} ${text}`).digest("hex").slice(0, 12);
      return { id, set, language: korean ? "ko" : "en", memo: /memo/i.test(group), voice, text };
    }),
  ),
);
