import type { Frame, Page } from 'playwright-core';

/** What a panel gets beside the source, in the tests' window with the side bar open. */
const HALF_WIDTH = 546;

/** Runs in a panel's page. Says what cannot be read there, also below the fold. */
function findFaults() {
  const SLACK = 1.5;
  const CONTROLS = '.codicon, vscode-button, vscode-dropdown, vscode-text-field, vscode-text-area';
  const faults = new Set<string>();
  const nameOf = (element) => [element.localName, ...element.classList].join('.');
  const around = (element) => (element ? [element, ...around(element.assignedSlot ?? outside(element))] : []);
  const outside = (element) => element.parentElement ?? element.getRootNode().host;

  for (const box of [document.documentElement, ...document.querySelectorAll('.scroll:not(.sideways)')]) {
    const more = box.scrollWidth - box.clientWidth;
    if (more > SLACK) faults.add(`${nameOf(box)} scrolls sideways by ${more} px`);
  }

  const marks = [];
  const add = (element, name, rectangles) => {
    if (!element.checkVisibility({ visibilityProperty: true, opacityProperty: true })) return;
    const boxes = around(element).map((box) => ({ box, style: getComputedStyle(box) }));
    // A tooltip or a progress box floats over the page on purpose.
    if (boxes.some(({ style }) => style.position === 'fixed')) return;
    const isNumber = element.closest('.number') || /^"[-+\d.,eE\s]+"$/.test(name);
    const mayBeShortened =
      !isNumber && element.closest('[title]') && boxes.some(({ style }) => style.textOverflow === 'ellipsis');
    for (const { top, bottom, ...sides } of [...rectangles].map((rectangle) => rectangle.toJSON())) {
      let { left, right } = sides;
      let [inReachX, inReachY] = [mayBeShortened, mayBeShortened || element.closest('[role=grid]')];
      let floats = false;
      const scrollers = [];
      for (const [index, { box, style }] of boxes.entries()) {
        if (style.position === 'sticky') {
          const scroller = boxes.slice(index + 1).find((outer) => outer.style.overflowY !== 'visible')?.box;
          floats ||= scroller?.scrollTop > 0 || scroller?.scrollLeft > 0;
        }
        if (style.overflow === 'visible' || /inline$|contents/.test(style.display)) continue;
        const edge = box.getBoundingClientRect();
        inReachX ||= /auto|scroll/.test(style.overflowX);
        inReachY ||= /auto|scroll/.test(style.overflowY);
        const cutX = left < edge.left - SLACK || right > edge.right + SLACK;
        const cutY = top < edge.top - 2 * SLACK || bottom > edge.bottom + 2 * SLACK;
        if ((cutX && !inReachX) || (cutY && !inReachY)) faults.add(`${name} is cut off by ${nameOf(box)}`);
        if (/auto|scroll/.test(style.overflow)) scrollers.push(box);
        else if (scrollers.length === 0)
          [left, right] = [Math.max(left, edge.left), Math.min(right, edge.right)];
      }
      if (!floats) marks.push({ element, name, left, right, top, bottom, scroller: scrollers[0] });
    }
  };

  const texts = document.createTreeWalker(document.getElementById('root'), NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const { parentElement, textContent } = texts.currentNode;
    if (!textContent.trim()) continue;
    const range = document.createRange();
    range.selectNode(texts.currentNode);
    add(parentElement, `"${textContent.trim().slice(0, 40)}"`, range.getClientRects());
  }
  for (const control of document.querySelectorAll(CONTROLS))
    add(control, nameOf(control), control.getClientRects());

  marks.sort((a, b) => a.top - b.top);
  for (const [index, a] of marks.entries()) {
    for (let next = index + 1; marks[next]?.top < a.bottom; next++) {
      const b = marks[next];
      const holds = (outer, inner) =>
        outer.element === inner.element ||
        (outer.name.startsWith('vscode-') && outer.element.contains(inner.element));
      if (a.scroller !== b.scroller || holds(a, b) || holds(b, a)) continue;
      const width = Math.min(a.right, b.right) - Math.max(a.left, b.left);
      const height = Math.min(a.bottom, b.bottom) - b.top;
      if (width > SLACK && height > 0.4 * Math.min(a.bottom - a.top, b.bottom - b.top))
        faults.add(`${a.name} and ${b.name} overlap`);
    }
  }
  return [...faults];
}

/** tsx wraps every named function in a helper that the page does not have. */
export const layoutFaults = (frame: Frame): Promise<string[]> =>
  frame.evaluate(`((__name) => (${findFaults})())((named) => named)`);

/** The panels that have drawn something, by their folder in `webview/`. */
export async function panelFrames(page: Page) {
  const panels = new Map<string, Frame>();
  // VS Code puts a frame of its own around each.
  for (const frame of page.frames().filter((one) => one.parentFrame()?.parentFrame())) {
    const name = await frame
      .evaluate(() => document.querySelector<HTMLElement>('#root:has(*)')?.dataset.panel)
      .catch(() => undefined);
    if (name) panels.set(name, frame);
  }
  return panels;
}

async function visiblePanels(page: Page): Promise<Frame[]> {
  const panels = [];
  for (const frame of (await panelFrames(page)).values())
    if (await (await frame.parentFrame().frameElement()).isVisible()) panels.push(frame);
  return panels;
}

/** Narrows the visible panels, without moving the focus or any editor, and calls `look` for each. */
export async function atHalfWidth(page: Page, look: (panel: Frame) => Promise<unknown>) {
  const panels = await visiblePanels(page);
  // A style sheet would have the whole workbench styled anew.
  const limitTo = (width) =>
    page.evaluate((maxWidth) => {
      for (const { style } of document.querySelectorAll<HTMLElement>('iframe.webview'))
        style.maxWidth = maxWidth;
    }, width);
  await limitTo(`${HALF_WIDTH}px`);
  try {
    for (const panel of panels) {
      await panel.evaluate(async (width) => {
        while (innerWidth > width) await new Promise(requestAnimationFrame);
        // A plot learns of its new size in one frame, and is drawn in the next.
        for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
      }, HALF_WIDTH);
      await look(panel);
    }
  } finally {
    await limitTo('');
  }
  return panels.length;
}
