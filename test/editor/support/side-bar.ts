/** Closes the side bar's other views, since a tree draws only the rows that fit. Returns the way back. */
export async function giveRoomTo(editor, title) {
  await editor.view(title);
  const headers = editor.page.locator('.sidebar .pane-header[aria-expanded="true"] h3.title');
  const others = (await headers.allTextContents()).filter((text) => text !== title);
  for (const other of others) await headers.filter({ hasText: other }).click();
  return async () => {
    // In the reverse order, each gets back its height.
    for (const other of others.toReversed()) await editor.view(other);
  };
}
