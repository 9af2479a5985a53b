// A tenant with a bug. It gets a 503 at its CPU limit, and the others answer meanwhile.
export default {
  fetch() {
    for (;;);
  },
};
