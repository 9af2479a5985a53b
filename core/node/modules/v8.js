// node:v8. The engine is not V8, so only the size of the heap is known.
import { usage } from "native:process";
import { unsupportedIn } from "../unsupported.js";

export const {
  DefaultDeserializer, DefaultSerializer, Deserializer, GCProfiler, Serializer, deserialize, getCppHeapStatistics,
  getHeapCodeStatistics, getHeapSnapshot, isStringOneByteRepresentation, queryObjects, serialize,
  setHeapSnapshotNearHeapLimit, stopCoverage, takeCoverage, writeHeapSnapshot,
} = unsupportedIn("v8");

export function getHeapStatistics() {
  const [used, limit] = usage();
  return {
    total_heap_size: used, total_physical_size: used, used_heap_size: used, heap_size_limit: limit,
    total_available_size: Math.max(limit - used, 0), total_heap_size_executable: 0, malloced_memory: 0,
    peak_malloced_memory: 0, does_zap_garbage: 0, number_of_native_contexts: 1, number_of_detached_contexts: 0,
    total_global_handles_size: 0, used_global_handles_size: 0, external_memory: 0,
  };
}

export const getHeapSpaceStatistics = () => [];
export const cachedDataVersionTag = () => 0;
export function setFlagsFromString() {}
export const promiseHooks = unsupportedIn("v8.promiseHooks");
export const startupSnapshot = { isBuildingSnapshot: () => false };

export default {
  getHeapStatistics, getHeapSpaceStatistics, cachedDataVersionTag, setFlagsFromString, promiseHooks, startupSnapshot,
  DefaultDeserializer, DefaultSerializer, Deserializer, GCProfiler, Serializer, deserialize, getCppHeapStatistics,
  getHeapCodeStatistics, getHeapSnapshot, isStringOneByteRepresentation, queryObjects, serialize,
  setHeapSnapshotNearHeapLimit, stopCoverage, takeCoverage, writeHeapSnapshot,
};
