import type { Page } from 'playwright-core';

// VS Code moves the focus when a panel has loaded or a rank has stopped. The browser's own keys go to whatever has
// the focus a moment after the test has set it, so these helpers focus and act in one task of the page.

/** The default would have the page draw frames all the while. */
const POLLING = { polling: 30 };
const KEY_CODES = { Enter: 13, Escape: 27, F1: 112, F5: 116 };

/** Presses a key, such as `Control+F5`, in an element of the workbench. */
export async function pressIn(page: Page, selector, keys) {
  const key = keys.split('+').at(-1);
  const init = { key, code: key, keyCode: KEY_CODES[key], ctrlKey: keys.startsWith('Control+') };
  await page.evaluate(
    ([selector, init]) => {
      const element = document.querySelector(selector);
      if (element.tabIndex < 0) element.tabIndex = -1;
      element.focus();
      for (const type of ['keydown', 'keyup'])
        element.dispatchEvent(new KeyboardEvent(type, { ...init, bubbles: true, cancelable: true }));
    },
    [selector, init],
  );
}

/** Replaces the text of a box of the workbench, once that shows. */
export async function typeIn(page: Page, selector, text) {
  await page.waitForFunction(
    ([selector, text]) => {
      const box = document.querySelector(selector);
      if (!box?.checkVisibility()) return false;
      box.focus();
      box.value = text;
      box.dispatchEvent(new InputEvent('input', { bubbles: true }));
      return true;
    },
    [selector, text],
    POLLING,
  );
}

/** Clicks the quick pick's row with this label, once there is one. A list gives its rows to other items as it changes. */
export async function clickRow(page: Page, label) {
  const clicking = page.waitForFunction(
    (label) => {
      const row = [...document.querySelectorAll<HTMLElement>('.quick-input-list .label-name')].find(
        (name) => name.textContent.trim() === label && name.checkVisibility(),
      );
      row?.click();
      return row !== undefined;
    },
    label,
    POLLING,
  );
  await clicking.catch((cause) => Promise.reject(new Error(`No row "${label}" was offered`, { cause })));
}
