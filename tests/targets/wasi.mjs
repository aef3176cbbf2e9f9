// Runs a WASI program: node --no-warnings wasi.mjs PROGRAM.wasm [ARGS]...

import { readFileSync } from "node:fs";
import { argv, env, exit } from "node:process";
import { setFlagsFromString } from "node:v8";

// With these calls on, node 20 crashes now and then once a program's memory has grown by tens of megabytes.
setFlagsFromString("--no-turbo-fast-api-calls");
const { WASI } = await import("node:wasi");

const wasi = new WASI({ version: "preview1", args: argv.slice(2), env, returnOnExit: true });
const { instance } = await WebAssembly.instantiate(readFileSync(argv[2]), wasi.getImportObject());
exit(wasi.start(instance));
