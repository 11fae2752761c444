import { Event, OutputEvent } from '@vscode/debugadapter';
import type { DebugProtocol } from '@vscode/debugprotocol';
import { printable, withoutLinks } from '../../../core/printable';

/** The Debug Adapter Protocol client, which is usually the editor. */
export class Client {
  /** What the client adds to a line number that counts from 1. */
  lineShift = 0;
  firstColumn = 1;

  constructor(readonly send: (event: DebugProtocol.Event) => void) {}

  emit(event: string, body?: unknown): void {
    this.send(new Event(event, body));
  }

  print(text: string, category: 'console' | 'important' | 'stdout'): void {
    this.send(new OutputEvent(text, category));
  }

  /** A line in the debug console. */
  say(sentence: string): void {
    this.print(`${printable(sentence)}\n`, 'console');
  }

  /** A line that the editor also shows as a notification. */
  warn(sentence: string): void {
    this.print(`${withoutLinks(printable(sentence))}\n`, 'important');
  }

  withClientLine<T extends { line?: number }>(item: T): T {
    return item.line === undefined ? item : { ...item, line: item.line + this.lineShift };
  }
}
