import { typeNameOf, type ScalarLayout } from '../core/layout';
import { UserError } from '../core/user-error';
import { BINARY128, floatFromBits, floatToBits, HALF, WideFloat, X87, type FloatFormat } from './wide-float';

/**
 * Always exact. Integers wider than four bytes are bigints; a `long double` or binary128 is a number
 * when a double holds it, and otherwise a `WideFloat`.
 */
export type ScalarValue = number | bigint | boolean | WideFloat;

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

export function isFloating({ encoding }: ScalarLayout): boolean {
  return encoding === 'float' || encoding === 'x87';
}

export function isSigned({ encoding, unsigned }: ScalarLayout): boolean {
  return encoding === 'signed' || (encoding === 'char' && !unsigned);
}

/** The nearest double. */
export function toNumber(value: ScalarValue): number {
  return value instanceof WideFloat ? value.toNumber() : Number(value);
}

export function getScalar(scalar: ScalarLayout, view: DataView, offset: number): ScalarValue {
  const { encoding, size, bits } = scalar;
  const little = !scalar.bigEndian;
  if (isFloating(scalar)) {
    if (size === 8) return view.getFloat64(offset, little);
    if (size === 4) return view.getFloat32(offset, little);
    return floatFromBits(getBits(scalar, view, offset), softFormatOf(scalar));
  }
  const signed = isSigned(scalar);
  if (!bits && encoding !== 'bool') {
    if (size === 1) return signed ? view.getInt8(offset) : view.getUint8(offset);
    if (size === 2) return signed ? view.getInt16(offset, little) : view.getUint16(offset, little);
    if (size === 4) return signed ? view.getInt32(offset, little) : view.getUint32(offset, little);
    if (size === 8) return signed ? view.getBigInt64(offset, little) : view.getBigUint64(offset, little);
  }
  const shifted = getBits(scalar, view, offset) >> BigInt(bits?.offset ?? 0);
  const value = BigInt[signed ? 'asIntN' : 'asUintN'](bits?.width ?? 8 * size, shifted);
  if (encoding === 'bool') return value !== 0n;
  return size > 4 ? value : Number(value);
}

/** Refuses a value that is out of the type's range. A floating-point type rounds to its nearest value. */
export function putScalar(scalar: ScalarLayout, view: DataView, offset: number, given: ScalarValue): void {
  const value = typeof given === 'boolean' ? Number(given) : given;
  const refuse = (remedy: string): UserError =>
    new UserError(`${given.toString()} does not fit in ${typeNameOf(scalar)}.`, remedy);
  if (!isFloating(scalar)) {
    const width = BigInt(scalar.encoding === 'bool' ? 1 : (scalar.bits?.width ?? 8 * scalar.size));
    const least = isSigned(scalar) ? -(1n << (width - 1n)) : 0n;
    const greatest = least + (1n << width) - 1n;
    const whole = typeof value === 'bigint' || (typeof value === 'number' && Number.isInteger(value));
    if (!whole || value < least || value > greatest) {
      throw refuse(`Give a whole number from ${least} to ${greatest}.`);
    }
    putInteger(scalar, view, offset, BigInt(value));
    return;
  }
  if (scalar.size === 4 || scalar.size === 8) {
    const nearest = scalar.size === 4 ? Math.fround(toNumber(value)) : toNumber(value);
    const finite = typeof value !== 'number' || Number.isFinite(value);
    if (finite && !Number.isFinite(nearest)) throw refuse('Give a smaller number.');
    view[scalar.size === 4 ? 'setFloat32' : 'setFloat64'](offset, nearest, !scalar.bigEndian);
    return;
  }
  const bits = floatToBits(value, softFormatOf(scalar));
  if (bits === null) throw refuse('Give a smaller number.');
  putInteger(scalar, view, offset, bits);
}

/** The scalar's bytes as an unsigned number. */
export function getBits(scalar: ScalarLayout, view: DataView, offset: number): bigint {
  if (scalar.size === 16 && !scalar.bigEndian) {
    return (view.getBigUint64(offset + 8, true) << 64n) | view.getBigUint64(offset, true);
  }
  let bits = 0n;
  for (let byte = scalar.size - 1; byte >= 0; byte--) {
    bits = (bits << 8n) | BigInt(view.getUint8(offset + placeOf(scalar, byte)));
  }
  return bits;
}

function putInteger(scalar: ScalarLayout, view: DataView, offset: number, value: bigint): void {
  const shift = BigInt(scalar.bits?.offset ?? 0);
  const mask = ((1n << BigInt(scalar.bits?.width ?? 8 * scalar.size)) - 1n) << shift;
  let bits = (getBits(scalar, view, offset) & ~mask) | ((value << shift) & mask);
  for (let byte = 0; byte < scalar.size; byte++, bits >>= 8n) {
    view.setUint8(offset + placeOf(scalar, byte), Number(bits & 0xffn));
  }
}

function placeOf({ bigEndian, size }: ScalarLayout, significance: number): number {
  return bigEndian ? size - 1 - significance : significance;
}

function softFormatOf({ encoding, size }: ScalarLayout): FloatFormat {
  if (encoding === 'x87') return X87;
  return size === 2 ? HALF : BINARY128;
}
