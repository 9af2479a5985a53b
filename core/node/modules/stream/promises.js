// node:stream/promises: pipeline() and finished(), giving promises.
import { promises } from "../stream.js";

export { promises };
export const { finished, pipeline } = promises;
export default promises;
