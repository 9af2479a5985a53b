// `make lint` copies this beside the packages that it imports.
import js from "@eslint/js";
import globals from "globals";

const weftGlobals = ["requestIdleCallback", "cancelIdleCallback", "ShadowRealm", "Float16Array", "Iterator",
  "QuotaExceededError", "IdentityTransformStream", "FixedLengthStream", "URLPattern", "runScript", "SharedWorker", "TEST_ORIGIN",
  "WebSocketPair", "WebSocketRequestResponsePair"];

export default [
  { ignores: ["build/", "tests/faults/tenants/syntax.js"] },
  js.configs.recommended,
  {
    linterOptions: { reportUnusedDisableDirectives: "error" },
    languageOptions: { ecmaVersion: "latest", sourceType: "module" },
    rules: {
      "eqeqeq": ["error", "smart"],
      "no-empty": ["error", { allowEmptyCatch: true }],
      "no-unused-vars": ["error", { argsIgnorePattern: "^_", ignoreRestSiblings: true }],
      "no-var": "error",
      "prefer-const": ["error", { destructuring: "all", ignoreReadBeforeAssign: true }],
    },
  },
  {
    files: ["**/*.js"],
    languageOptions: {
      globals: { ...globals.worker, ...Object.fromEntries(weftGlobals.map((name) => [name, "readonly"])) },
    },
  },
  { files: ["**/*.mjs"], languageOptions: { globals: globals.node } },
  {
    // Its components are used in JSX, which the core rule does not follow.
    files: ["tests/apps/react-ssr/*.js"],
    languageOptions: { parserOptions: { ecmaFeatures: { jsx: true } } },
    rules: { "no-unused-vars": ["error", { varsIgnorePattern: "^[A-Z]" }] },
  },
  {
    // Its cases are sloppy code that hides names, misuses them and leaves them undeclared.
    files: ["tests/engine/lazy_cases.cjs"],
    languageOptions: { sourceType: "commonjs" },
    rules: Object.fromEntries(["constructor-super", "no-case-declarations", "no-const-assign", "no-func-assign", "no-this-before-super",
      "no-undef", "no-unused-vars", "no-var", "no-with"].map((rule) => [rule, "off"])),
  },
  { files: ["tests/projects/*/public/**/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["tests/ordering/scopes/*.js"], languageOptions: { globals: { state: "readonly", registry: "readonly" } } },
];
