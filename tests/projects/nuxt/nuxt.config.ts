export default defineNuxtConfig({
  compatibilityDate: "2026-01-01",
  telemetry: false,
  runtimeConfig: { greeting: "unset" },
  routeRules: { "/about": { prerender: true }, "/old": { redirect: "/about" } },
  nitro: { preset: "cloudflare_module", cloudflare: { deployConfig: true, nodeCompat: true } },
});
