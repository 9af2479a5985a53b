// node:stream/promises.
import { promises } from "../stream.js";

export { promises };
export const { finished, pipeline } = promises;
export default promises;
