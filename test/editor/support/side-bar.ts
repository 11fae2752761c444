/** Closes the side bar's other views, since a tree draws only the rows that fit. Returns the way back. */
export async function giveRoomTo(editor, title) {
  await (await editor.view(title)).waitFor();
  const headers = editor.page.locator('.sidebar .pane-header[aria-expanded="true"] h3.title');
  const others = (await headers.allTextContents()).filter((text) => text !== title);
  const toggle = async (titles) => {
    for (const other of titles) await editor.page.locator('.sidebar h3.title', { hasText: other }).click();
  };
  await toggle(others);
  return async () => {
    await editor.view(title);
    // In the reverse order, each gets back its height.
    await toggle(others.toReversed());
  };
}
