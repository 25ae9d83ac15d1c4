// ONNX graphs, run through the C functions of ONNX Runtime's WebAssembly build.
// Its JavaScript API only gives promises, which the translator's Python cannot wait for. This way the keys and
// values also stay in the runtime's memory from step to step.

const FLOAT32 = 1,
  INT32 = 6,
  ON_THE_CPU = 1,
  ONLY_ERRORS = 3;

export class Runtime {
  static async open(createModule, wasmBinary, weights) {
    const wasm = await createModule({ wasmBinary, numThreads: 1, locateFile: (name) => name });
    wasm._OrtInit(1, ONLY_ERRORS);
    wasm.mountExternalData("weights.bin", weights);
    return Object.assign(new Runtime(), { wasm });
  }

  /** Call a function that fills `count` words at the address it is given, and return them. */
  words(count, call) {
    const top = this.wasm.stackSave(),
      address = this.wasm.stackAlloc(4 * count);
    try {
      this.wasm.HEAPU32.fill(0, address >>> 2, (address >>> 2) + count);
      if (call(address)) this.fail();
      return [...this.wasm.HEAPU32.subarray(address >>> 2, (address >>> 2) + count)];
    } finally {
      this.wasm.stackRestore(top);
    }
  }

  fail() {
    const [, message] = this.words(2, (at) => this.wasm._OrtGetLastError(at, at + 4));
    throw new Error(this.wasm.UTF8ToString(message));
  }

  /** A copy of a typed array in the runtime's memory, for the caller to free. */
  stored(array) {
    const address = this.wasm._malloc(array.byteLength || 1) >>> 0;
    if (!address) throw new RangeError("out of memory");
    this.wasm.HEAPU8.set(new Uint8Array(array.buffer, array.byteOffset, array.byteLength), address);
    return address;
  }

  /** The graph as a function from tensors to tensors, in the order in which it declares them. */
  session(graph) {
    const { wasm } = this,
      address = this.stored(graph);
    // The graphs are written with the runtime's fused operators, so optimising them would only delay the start.
    const options = wasm._OrtCreateSessionOptions(0, true, false, 0, false, 0, 0, ONLY_ERRORS, 0, 0);
    const session = wasm._OrtCreateSession(address, graph.length, options) || this.fail();
    wasm._free(address);
    const [inputs, outputs] = this.words(2, (at) => wasm._OrtGetInputOutputCount(session, at, at + 4));
    const name = (_, index) =>
      this.words(2, (at) => wasm._OrtGetInputOutputMetadata(session, index, at, at + 4))[0];
    const names = this.stored(Uint32Array.from({ length: inputs + outputs }, name));
    return (...tensors) => {
      const handles = this.words(outputs + inputs, (at) => {
        wasm.HEAPU32.set(
          tensors.map((tensor) => tensor.handle),
          (at >>> 2) + outputs,
        );
        return wasm._OrtRun(session, names, at + 4 * outputs, inputs, names + 4 * inputs, outputs, at, 0);
      });
      return handles.slice(0, outputs).map((handle) => ({ handle }));
    };
  }

  tensor(array, ...shape) {
    const data = this.stored(array),
      sizes = this.stored(Uint32Array.from(shape));
    const type = array instanceof Int32Array ? INT32 : FLOAT32;
    const handle = this.wasm._OrtCreateTensor(type, data, array.byteLength, sizes, shape.length, ON_THE_CPU);
    this.wasm._free(sizes);
    return { handle: handle || this.fail(), data };
  }

  /** A view of the first `length` numbers, which holds until the runtime next needs memory. */
  floats({ handle }, length) {
    const [, data, sizes] = this.words(4, (at) =>
      this.wasm._OrtGetTensorData(handle, at, at + 4, at + 8, at + 12),
    );
    this.wasm._OrtFree(sizes);
    return new Float32Array(this.wasm.HEAPU8.buffer, data, length);
  }

  release(...tensors) {
    for (const { handle, data } of tensors) {
      this.wasm._OrtReleaseTensor(handle);
      if (data) this.wasm._free(data);
    }
  }
}
