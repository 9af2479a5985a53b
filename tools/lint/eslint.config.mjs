// `make lint` copies this beside the packages that it imports.
import js from "@eslint/js";
import globals from "globals";

const weftGlobals = ["requestIdleCallback", "cancelIdleCallback", "ShadowRealm", "Float16Array", "Iterator",
  "QuotaExceededError", "IdentityTransformStream", "FixedLengthStream", "URLPattern", "runScript", "SharedWorker", "TEST_ORIGIN"];

export default [
  { ignores: ["build/", "tests/faults/tenants/syntax.js", "tests/engine/lazy_cases.cjs"] },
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
  { files: ["tests/projects/*/public/**/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["tests/ordering/scopes/*.js"], languageOptions: { globals: { state: "readonly", registry: "readonly" } } },
];
