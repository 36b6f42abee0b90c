// The types that cross between the shim and Rust. `src/shim.rs` mirrors them.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <cstddef>

struct Bytes {
    const char *data;
    size_t size;

    Bytes() = default;
    Bytes(llvm::StringRef text) : data(text.data()), size(text.size()) {}
    llvm::StringRef text() const { return {data, size}; }
};

// A Rust `Vec<u8>`.
struct Sink;
extern "C" void ferrocl_sink_append(Sink *sink, const char *data, size_t size);

inline void append(Sink *sink, llvm::StringRef text) {
    ferrocl_sink_append(sink, text.data(), text.size());
}
