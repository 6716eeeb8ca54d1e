// Unpacks the page's data, which packing.py packed.

const ARRAYS = { f8: Float64Array, f4: Float32Array, i4: Int32Array, i2: Int16Array };

async function inflate({ packed, content }) {
  const text = atob(content);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const stream = new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate")));
  return packed === "json" ? stream.json() : new ARRAYS[packed](await stream.arrayBuffer());
}

async function unpack(value) {
  if (value === null || typeof value !== "object") return value;
  if (value.packed) return inflate(value);
  await Promise.all(Object.keys(value).map(async (key) => (value[key] = await unpack(value[key]))));
  return value;
}

const data = await unpack(JSON.parse(document.getElementById("data").textContent));
