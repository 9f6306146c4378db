// @ts-check
// Runs the Khronos validator on GLB files, and fails on any error: node validate.cjs FILE...
"use strict";

const { readFileSync } = require("node:fs");

/**
 * @typedef {{code: string, message: string, severity: number, pointer?: string}} Message
 * @type {{validateBytes(bytes: Uint8Array, options: object): Promise<{issues: {messages: Message[]}}>}}
 */
const validator = require("gltf-validator");
const ERROR = 0;

/**
 * @param {string[]} files
 * @returns {Promise<boolean>} whether there are files, and none has an error
 */
async function validate(files) {
  let errors = 0;
  for (const file of files) {
    const report = await validator.validateBytes(new Uint8Array(readFileSync(file)), { maxIssues: 0 });
    for (const { code, message, severity, pointer } of report.issues.messages) {
      if (severity === ERROR) {
        console.log(`INVALID ${file}: ${pointer ?? ""}: ${code}: ${message}`);
        errors += 1;
      }
    }
  }
  console.log(`The Khronos validator finds ${errors} errors in ${files.length} exports`);
  return files.length > 0 && errors === 0;
}

validate(process.argv.slice(2)).then((isValid) => {
  process.exitCode = isValid ? 0 : 1;
});
