export const THEMES = {
  dark: { name: 'Dark Modern', className: 'vs-dark', panelClass: 'vscode-dark' },
  light: { name: 'Light Modern', className: 'vs', panelClass: 'vscode-light' },
  contrast: { name: 'Default High Contrast', className: 'hc-black', panelClass: 'vscode-high-contrast' },
};

/** The user's settings of every window. */
export const SETTINGS = {
  'workbench.startupEditor': 'none',
  'workbench.colorTheme': THEMES.dark.name,
  'workbench.reduceMotion': 'on',
  'workbench.tips.enabled': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
  // A panel or a stopping debugger takes the focus at a time of its own, which would close the palette.
  'workbench.quickOpen.closeOnFocusLost': false,
  // It shows when VS Code has read a new launch.json.
  'debug.showInStatusBar': 'always',
  'workbench.commandPalette.experimental.enableNaturalLanguageSearch': false,
  'workbench.commandPalette.showAskInChat': false,
  // Hovers and sticky rows would cover what a test is about to click.
  'workbench.hover.delay': 3_600_000,
  'editor.hover.enabled': 'off',
  'editor.stickyScroll.enabled': false,
  'workbench.tree.enableStickyScroll': false,
  // The grammar of C takes seconds to load, and only pictures need its colours.
  ...(!process.env.RANKSCOPE_SCREENSHOTS && { 'editor.maxTokenizationLineLength': 1 }),
  'chat.disableAIFeatures': true,
  // No test looks at these, and each costs time whenever a source or a terminal opens.
  'editor.occurrencesHighlight': 'off',
  'editor.colorDecorators': false,
  'editor.links': false,
  'editor.folding': false,
  'editor.matchBrackets': 'never',
  'editor.quickSuggestions': { other: 'off' },
  'editor.unicodeHighlight.ambiguousCharacters': false,
  'editor.unicodeHighlight.invisibleCharacters': false,
  'workbench.editor.languageDetection': false,
  'workbench.localHistory.enabled': false,
  'workbench.layoutControl.enabled': false,
  'window.commandCenter': false,
  'markdown.validate.enabled': false,
  'terminal.integrated.shellIntegration.enabled': false,
  'terminal.integrated.stickyScroll.enabled': false,
  'terminal.integrated.suggest.enabled': false,
  'terminal.integrated.enablePersistentSessions': false,
  'extensions.autoCheckUpdates': false,
  'remote.autoForwardPorts': false,
  'breadcrumbs.enabled': false,
  'editor.minimap.enabled': false,
  'editor.cursorBlinking': 'solid',
  'extensions.ignoreRecommendations': true,
  'security.workspace.trust.startupPrompt': 'never',
  // This renderer leaves the terminal's text in the page.
  'terminal.integrated.gpuAcceleration': 'off',
  'window.title': '${rootName}',
};
