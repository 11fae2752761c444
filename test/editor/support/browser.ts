import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { chromium } from 'playwright-core';

export const WINDOW_SIZE = { width: 1440, height: 900 };
const FLAGS = [
  ...['--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking'],
  ...['--disable-component-update', '--disable-sync'],
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
  // A window lives for minutes, and would compile the same functions again and again.
  '--js-flags=--no-flush-bytecode --min-semi-space-size=32',
];

/** With a profile on disk, a window that loads again finds VS Code's code compiled. */
export function startBrowser(home) {
  return chromium.launchPersistentContext(path.join(home, 'browser'), {
    executablePath: `${execFileSync('sh', ['-c', 'command -v chromium-headless-shell'])}`.trim(),
    args: FLAGS,
    viewport: WINDOW_SIZE,
    // The server would compress the whole workbench.
    extraHTTPHeaders: { 'Accept-Encoding': 'identity' },
    permissions: ['clipboard-read', 'clipboard-write'],
  });
}
