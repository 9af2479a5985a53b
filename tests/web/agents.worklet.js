globalThis.loaded = typeof setTimeout;
