// Inside a page or worklet: runs what its opener's run() sends, and answers.

/** @param {MessagePort} port */
export function serve(port) {
  const evaluate = eval;
  let call = 0;

  /** @param {number} number @param {() => unknown} work */
  async function answer(number, work) {
    try {
      port.postMessage([number, false, await work()]);
    } catch (error) {
      try {
        port.postMessage([number, true, error]);
      } catch (cloneError) {
        port.postMessage([number, true, cloneError]);
      }
    }
  }

  port.onmessage = ({ data }) => {
    if (typeof data === "number") call = data;
    else answer(call, () => evaluate(`(${data[0]})`)(...data[1]));
  };
  port.onmessageerror = () =>
    port.postMessage([call, true, new DOMException("shared memory cannot cross to another cluster", "DataCloneError")]);
}
