// Vitest loads a reporter with a module system of its own, which cannot share the preloaded one.
export default globalThis[Symbol.for("ensembra.reporter")];
