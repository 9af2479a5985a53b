// node:module: which modules are built in, and createRequire().
import { nodeModuleNames } from "native:builtins";
import { requireBuiltin } from "native:module";
import { isBuiltin } from "../module/builtins.js";
import { unsupportedIn } from "../unsupported.js";

export const {
  SourceMap, _findPath, _initPaths, _load, _preloadModules, _resolveFilename, _resolveLookupPaths, findPackageJSON,
  register, registerHooks, runMain, stripTypeScriptTypes,
} = unsupportedIn("module");

export { isBuiltin };
export const builtinModules = nodeModuleNames().map((name) => (isBuiltin(name) ? name : `node:${name}`)).sort();

/** @param {unknown} filename */
export const createRequire = (filename) => requireBuiltin("node/module/require.js").createRequire(filename);

/** @this {any} @param {unknown} [parent] */
export function Module(id = "", parent = undefined) {
  Object.assign(this, { id, parent, exports: {}, filename: null, loaded: false, children: [], paths: [] });
}

Object.assign(Module.prototype, {
  load: unsupportedIn("module").load,
  /** @this {any} @param {string} id */
  require(id) {
    return createRequire(this.filename ?? "/")(id);
  },
  _compile: unsupportedIn("module")._compile,
});

export const wrap = (/** @type {string} */ source) => `(function (exports, require, module, __filename, __dirname) { ${source}\n});`;

function ignore() {}

export const constants = { compileCacheStatus: { FAILED: 0, ENABLED: 1, ALREADY_ENABLED: 2, DISABLED: 3 } };
export const enableCompileCache = () => ({ status: constants.compileCacheStatus.DISABLED });
export const getSourceMapsSupport = () => ({ enabled: false, nodeModules: false, generatedCode: false });
export const findSourceMap = ignore, flushCompileCache = ignore, getCompileCacheDir = ignore, _debug = ignore;
export const setSourceMapsSupport = ignore, syncBuiltinESMExports = ignore;
export const _cache = {}, _extensions = {}, _pathCache = {}, _nodeModulePaths = () => [];
/** @type {string[]} */
export const globalPaths = [];

export default Object.assign(Module, {
  Module, wrap, builtinModules, constants, createRequire, enableCompileCache, findSourceMap, flushCompileCache,
  getCompileCacheDir, getSourceMapsSupport, globalPaths, isBuiltin, setSourceMapsSupport, syncBuiltinESMExports, _cache,
  _debug, _extensions, _nodeModulePaths, _pathCache, SourceMap, _findPath, _initPaths, _load, _preloadModules,
  _resolveFilename, _resolveLookupPaths, findPackageJSON, register, registerHooks, runMain, stripTypeScriptTypes,
});
