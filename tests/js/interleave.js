/* global note, queueCJob, jobsInRing */
// The script of jobs_test.c.
Promise.resolve().then(() => {
  note("then");
  queueCJob(3);
});
queueCJob(1);
(async () => {
  await 0;
  note("await");
  await 0;
  note("second-await");
})();
queueCJob(2);
queueMicrotask(() => note("microtask"));
note(jobsInRing());
