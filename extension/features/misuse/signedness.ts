import type { Check } from '../../core/checks/check';
import { newOrigins } from '../../core/checks/new-origins';
import { type ScalarLayout, typeNameOf } from '../../core/layout';
import { Pacer } from '../../core/pacer';
import type { BufferOrigin } from '../../core/program-types';
import { UserError } from '../../core/user-error';
import { callAt } from '../../core/wording';
import { memoryLayout } from '../../layout/datatype-layout';
import { sampleLeaves } from '../../layout/variables/fit';
import { objectsAt } from '../../layout/variables/objects';
import { isTyped, memoryOf, type TypedVariable } from '../../layout/variables/variable-memory';
import { FindingCollector } from './finding-collector';

/**
 * Notes a signed datatype on an unsigned variable, or the reverse. The bits arrive unchanged, so it is only
 * `info`; but the library compares and converts by the datatype.
 */
export const checkSignedness: Check = (recording) => {
  const collector = new FindingCollector();
  const uncheckedOrigins = newOrigins(recording);
  const examine = (origin: BufferOrigin, ranks: number[]): void => {
    const named = origin.variables
      .filter(isTyped)
      .filter(({ depth, mention, overlaid }) => depth === 0 && mention === 'named' && !overlaid);
    const clashes = named.map((variable) => signClash(origin, variable));
    const [clash] = clashes;
    if (!clash || clashes.includes(undefined)) return;
    collector.add({
      kind: 'layout-mismatch',
      severity: 'info',
      sites: [origin.site],
      ranks,
      describe: () =>
        `${callAt(origin.site)} passes ${clash}. The signs differ, which changes the result of a minimum or maximum.`,
    });
  };

  return async (options) => {
    const pacer = new Pacer();
    for (const { origin, ranks } of await uncheckedOrigins(options)) {
      if (options?.signal?.aborted) break;
      if (pacer.due) await pacer.rest();
      try {
        examine(origin, ranks);
      } catch (error) {
        // The layout check tells the user of a type that cannot be read.
        if (!(error instanceof UserError)) throw error;
      }
    }
    return { findings: collector.findings, unchecked: [] };
  };
};

function signClash({ datatype }: BufferOrigin, variable: TypedVariable): string | undefined {
  const memory = memoryOf(variable);
  for (const { offset, scalar } of sampleLeaves(memoryLayout(datatype), variable.offset)) {
    const part = objectsAt(memory, offset).at(-1);
    if (part?.layout.kind === 'scalar' && part.start === offset && differInSign(part.layout, scalar)) {
      return `${typeNameOf(scalar)} for a value of type ${typeNameOf(part.layout)} in ${variable.name}`;
    }
  }
  return undefined;
}

/**
 * Only plain integers are compared: a byte type may carry anything, and the sign of an enum is the compiler's
 * choice.
 */
function differInSign(declared: ScalarLayout, sent: ScalarLayout): boolean {
  const isPlain = /\b(u?int\d*(_t)?|unsigned|long|short|size_t)\b/.test(declared.name) && !declared.bits;
  const encodings = [declared.encoding, sent.encoding];
  return (
    isPlain &&
    sent.size > 1 &&
    declared.size === sent.size &&
    encodings.includes('signed') &&
    encodings.includes('unsigned')
  );
}
