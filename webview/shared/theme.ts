import { useEffect, useState } from 'preact/hooks';

const SERIES_COLORS = ['blue', 'orange', 'green', 'purple', 'red', 'yellow'];

/** The CSS variable that colours the n-th series or rank. */
export function seriesColor(index: number): string {
  return `--series-${SERIES_COLORS[index % SERIES_COLORS.length] ?? 'blue'}`;
}

/** The present value of a CSS variable, for drawing on a canvas. */
export function themeValue(variable: string): string {
  return getComputedStyle(document.body).getPropertyValue(variable).trim();
}

/** A number that changes with the colour theme, so that a canvas can be drawn again. */
export function useTheme(): number {
  const [version, setVersion] = useState(0);
  useEffect(() => {
    const observer = new MutationObserver(() => setVersion((last) => last + 1));
    observer.observe(document.body, { attributeFilter: ['class', 'data-vscode-theme-id'] });
    return () => observer.disconnect();
  }, []);
  return version;
}
