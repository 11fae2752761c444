import { scalarOf, type Encoding } from '../../core/layout';
import { channelOrder, channelType } from '../../core/opencl-constants';
import { UserError } from '../../core/user-error';
import { getScalar, viewOf } from '../../layout/scalars';
import type { Properties } from './metadata';

export interface Picture {
  readonly width: number;
  readonly height: number;
  readonly rgba: Uint8Array;
  /** The values that black and white stand for. */
  readonly range: readonly [number, number];
  /** The downsampling factor along each axis. */
  readonly step: number;
}

const MAX_SIDE = 256;
const ENCODINGS: Readonly<Record<string, Encoding>> = {
  SNORM: 'signed',
  SIGNED: 'signed',
  UNORM: 'unsigned',
  UNSIGNED: 'unsigned',
};
/** The channels of a pixel, as they lie in memory. */
const CHANNELS: Readonly<Record<string, string>> = {
  INTENSITY: 'L',
  LUMINANCE: 'L',
  DEPTH: 'L',
  R: 'L',
  A: 'L',
  sRGBA: 'RGBA',
  sBGRA: 'BGRA',
};

/** Draws the `keptBytes` at the start of an image. Normalised values keep their scale; others span their range. */
export async function pictureOf(
  image: Properties,
  keptBytes: number,
  read: (offset: number, length: number) => Promise<Uint8Array>,
): Promise<Picture> {
  const [order, type] = [channelOrder(image.channelOrder ?? 0), channelType(image.channelType ?? 0)];
  const [, family = '', bits] = /^(\w+)_INT(8|16|32)$/.exec(type) ?? [];
  const channels = CHANNELS[order] ?? order;
  if ((!bits && !type.endsWith('FLOAT')) || !/^(L|[RGBA]{2,4})$/.test(channels)) {
    throw new UserError(
      `Images of ${order}, ${type} cannot be drawn.`,
      'Use a format with 8, 16 or 32 bits a channel.',
    );
  }
  const scalar = scalarOf(ENCODINGS[family] ?? 'float', bits ? Number(bits) / 8 : type === 'FLOAT' ? 4 : 2);
  const pixelBytes = channels.length * scalar.size;
  const columns = Math.max(1, image.width ?? 1);
  const rows = Math.floor(keptBytes / (columns * pixelBytes));
  const step = Math.ceil(Math.max(columns, rows) / MAX_SIDE);
  const [width, height] = [Math.ceil(columns / step), Math.ceil(rows / step)];

  const sources = ['R', 'G', 'B'].map((colour) => (channels === 'L' ? 0 : channels.indexOf(colour)));
  const values = new Float64Array(3 * width * height).fill(NaN);
  for (let y = 0; y < height; y++) {
    const view = viewOf(await read(y * step * columns * pixelBytes, columns * pixelBytes));
    for (let x = 0; x < width && (x * step + 1) * pixelBytes <= view.byteLength; x++) {
      sources.forEach((source, colour) => {
        if (source >= 0)
          values[3 * (y * width + x) + colour] = Number(
            getScalar(scalar, view, x * step * pixelBytes + source * scalar.size),
          );
      });
    }
  }

  const top = 2 ** (8 * scalar.size - (family === 'SNORM' ? 1 : 0)) - 1;
  const finite = values.filter(Number.isFinite);
  const [low, high] = family.endsWith('NORM')
    ? [family === 'SNORM' ? -top : 0, top]
    : [finite.reduce((a, b) => Math.min(a, b), 0), finite.reduce((a, b) => Math.max(a, b), 1)];
  const rgba = Uint8Array.from({ length: 4 * width * height }, (_, index) =>
    index % 4 === 3
      ? 255
      : Math.round((255 * ((values[3 * (index >> 2) + (index % 4)] ?? 0) - low)) / (high - low)),
  );
  return { width, height, rgba, step, range: family.endsWith('NORM') ? [low / top, 1] : [low, high] };
}
