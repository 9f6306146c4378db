// @ts-check
// Exports the village, validates the file, and has three.js find each door's key in it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";

// Unlike `import`, this looks in NODE_PATH.
const { resolve } = createRequire(import.meta.url);
const { GLTFLoader } = await import(pathToFileURL(resolve("three/addons/loaders/GLTFLoader.js")).href);

/**
 * @param {string[]} words
 * @param {object[]} [commands] a request, for `do`
 * @returns {any} what `jarvig` prints
 */
function jarvig(words, commands) {
  const input = commands && JSON.stringify(commands);
  return JSON.parse(execFileSync("jarvig", ["--json", ...words], { input, encoding: "utf8" }));
}

/** Adds doors that have one name, and keys that have one name, so that only references tell them apart. */
function addDoors() {
  const commands = [1, 2, 3].flatMap((number) => {
    const key = crypto.randomUUID();
    return [
      { op: "CreateEntity", uuid: key, name: "Spare key", components: { Transform: { position: [number, 1, 30] } } },
      { op: "CreateEntity", name: "Side door", components: { Block: {}, Door: { key } } },
    ];
  });
  jarvig(["do"], commands);
}

/**
 * The manual's page for three.js shows this function.
 * @param {import("three").Object3D} level
 * @returns {Map<import("three").Object3D, import("three").Object3D | undefined>} each door's key
 */
function keysOfDoors(level) {
  const byUuid = new Map();
  level.traverse((object) => {
    if (object.userData.uuid) byUuid.set(object.userData.uuid, object);
  });
  const doors = [...byUuid.values()].filter((object) => object.userData.Door);
  return new Map(doors.map((door) => [door, byUuid.get(door.userData.Door.key)]));
}

addDoors();
jarvig(["export", "village.glb"]);
execFileSync(process.execPath, [fileURLToPath(new URL("validate.cjs", import.meta.url)), "village.glb"], {
  stdio: "inherit",
});

// Node.js cannot decode images, so the loader is given none.
const loader = new GLTFLoader().register(() => ({ name: "no images", loadTexture: async () => null }));
const { scene } = await loader.parseAsync(new Uint8Array(readFileSync("village.glb")).buffer, "");
const keys = keysOfDoors(scene);
assert.equal(keys.size, jarvig(["find", "type:Door"]).length);
assert.ok(keys.size > 3, "the village has a door of its own");
for (const [door, key] of keys) {
  const wanted = jarvig(["show", jarvig(["show", door.userData.uuid]).components.Door.key]);
  assert.ok(key, `${door.name} has no key`);
  assert.equal(key.userData.name, wanted.name);
  const position = key.getWorldPosition(key.position.clone());
  assert.ok(position.distanceTo(key.position.clone().fromArray(wanted.world_position)) < 1e-4);
  console.log(`${door.userData.name} opens with ${wanted.name}, at ${position.toArray().map((x) => x.toFixed(2))}`);
}
console.log(`three.js finds the keys of all ${keys.size} doors`);
