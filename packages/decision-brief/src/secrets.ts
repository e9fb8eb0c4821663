const SECRET_SHAPES = [
  /\b(?:sk|rk|pk|xai|gsk|hf|npm|pypi|glpat|xox[a-z]|gh[a-z]|github_pat)[-_][\w-]{12}/i,
  /\b(?:AKIA|ASIA|AIza)[\w-]{16}/,
  /\b(?:bearer\s+[\w.~+/=-]{8}|authorization["']?\s*[:=])/i,
  /PRIVATE KEY(?: BLOCK)?-{5}/,
  /(?:pass(?:word|wd|phrase)?|pwd|token|secret|credentials?|(?:api|access|private)[ _-]?key|_key|비밀번호|암호|密码|パスワード|пароль)["']?\s{0,8}(?:[:=：]|is\s|는\s|是|は)/i,
  /--?(?:password|passwd|token|secret|api-?key|auth|otp)[ =]/i,
  // A user and password, in an address or after a command's flag.
  /:\/\/[^\s/:@]{0,100}:[^\s/@]{1,200}@|\s(?:-u|--user)[ =]?[^\s:]{1,100}:\S/,
  /\b(?:mysql\w{0,8}|mariadb|sshpass|login)\b.{0,200}\s-p\s?\S/,
  /\beyJ[\w-]{10}/,
];

/** Most keys without a known prefix are still one long run of letters and digits. */
function hasLongMixedRun(text: string): boolean {
  return (text.match(/[A-Za-z0-9+]{24,}/g) ?? []).some(
    (run) => /\d/.test(run) && /[A-Za-z]/.test(run),
  );
}

/** Errs towards yes: the price of a mistake is one line missing from a question. */
export function mayHoldSecret(text: string): boolean {
  return SECRET_SHAPES.some((shape) => shape.test(text)) || hasLongMixedRun(text);
}
