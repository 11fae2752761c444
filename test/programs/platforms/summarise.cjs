// summarise.cjs ADDON SCALAR HEX...: for each 16 bytes, prints what the addon's statistics make of that one value.
const [addon, scalar, ...values] = process.argv.slice(2);
const field = { offset: 0, scalar: JSON.parse(scalar) };

async function summarise(hex) {
  const pass = require(addon).startPass(16, [{ kind: 'summary', field, bucketRows: 1, buckets: 1 }]);
  await pass.accept(Buffer.from(hex.padStart(32, '0'), 'hex').reverse());
  const [[, nans, infinities, mean]] = await pass.finish(new Uint32Array());
  return nans ? 'NaN' : infinities ? 'infinite' : mean;
}

Promise.all(values.map(summarise)).then((results) => console.log(JSON.stringify(results)));
