/** Closes the side bar's other views, since a tree draws only the rows that fit. Returns the way back. */
export async function giveRoomTo(editor, title) {
  const headers = editor.page.locator('.sidebar .pane-header[aria-expanded="true"] h3.title');
  const others = (await headers.allTextContents()).filter((text) => text !== title);
  const toggle = async () => {
    await editor.view(title);
    for (const other of others) await editor.page.locator('.sidebar h3.title', { hasText: other }).click();
  };
  await toggle();
  return toggle;
}
