// Reads a GLB with glTF-Transform and writes it again, and prints the seconds of each run.
// Usage: node gltf_transform.cjs FILE.glb RUNS
const { NodeIO } = require("@gltf-transform/core");
const { ALL_EXTENSIONS } = require("@gltf-transform/extensions");

/**
 * @param {string} file
 * @param {number} runs
 * @returns {Promise<void>}
 */
async function measure(file, runs) {
  const io = new NodeIO().registerExtensions(ALL_EXTENSIONS);
  for (let run = 0; run < runs; run++) {
    const start = performance.now();
    await io.write(`${file}.copy.glb`, await io.read(file));
    console.log((performance.now() - start) / 1000);
  }
}

measure(process.argv[2], Number(process.argv[3]));
