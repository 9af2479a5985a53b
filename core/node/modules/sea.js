// node:sea. A function is no single executable.
import { unsupportedIn } from "../unsupported.js";

export const { getAsset, getAssetAsBlob, getAssetKeys, getRawAsset } = unsupportedIn("sea");

export const isSea = () => false;

export default { isSea, getAsset, getAssetAsBlob, getAssetKeys, getRawAsset };
