// A file system for Clang in which Rust answers every read.
#pragma once

#include "shim.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/VirtualFileSystem.h"

struct Files;

// `contents` has a NUL after its end and outlives the compilation. Equal files have equal `id`s.
extern "C" bool ferrocl_files_read(Files *files, Bytes path, Bytes *contents, uint64_t *id);
// The same, but only for a file that has been read before.
extern "C" bool ferrocl_files_recall(Files *files, Bytes path, Bytes *contents, uint64_t *id);

class RustFileSystem final : public llvm::vfs::FileSystem {
    using Status = llvm::vfs::Status;
    using Type = llvm::sys::fs::file_type;

    static Status describe(const llvm::Twine &path, Type type, uint64_t id, uint64_t size) {
        llvm::sys::fs::UniqueID unique(static_cast<uint64_t>(type), id);
        return {path, unique, {}, 0, 0, size, type, llvm::sys::fs::all_read};
    }

    struct OpenFile final : llvm::vfs::File {
        Status described;
        llvm::StringRef contents;

        OpenFile(Status described, llvm::StringRef contents)
            : described(std::move(described)), contents(contents) {}
        llvm::ErrorOr<Status> status() override { return described; }
        std::error_code close() override { return {}; }
        llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>>
        getBuffer(const llvm::Twine &, int64_t, bool, bool) override {
            return llvm::MemoryBuffer::getMemBuffer(contents, described.getName());
        }
    };

    Files *files;

public:
    explicit RustFileSystem(Files *files) : files(files) {}

    // Clang asks only the status of directories, and of the files behind a precompiled preamble.
    // If every directory exists, a header that is missing with its directory is still looked for,
    // and so becomes a dependency.
    llvm::ErrorOr<Status> status(const llvm::Twine &path) override {
        std::string name = path.str();
        Bytes contents;
        uint64_t id;
        if (ferrocl_files_recall(files, Bytes(name), &contents, &id))
            return describe(name, Type::regular_file, id, contents.size);
        return describe(name, Type::directory_file, llvm::hash_value(name), 0);
    }

    llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
    openFileForRead(const llvm::Twine &path) override {
        std::string name = path.str();
        Bytes contents;
        uint64_t id;
        if (!ferrocl_files_read(files, Bytes(name), &contents, &id))
            return std::make_error_code(std::errc::no_such_file_or_directory);
        return std::make_unique<OpenFile>(describe(name, Type::regular_file, id, contents.size),
                                          contents.text());
    }

    llvm::vfs::directory_iterator dir_begin(const llvm::Twine &, std::error_code &) override {
        return {};
    }
    std::error_code setCurrentWorkingDirectory(const llvm::Twine &) override { return {}; }
    // So relative paths stay as they are. An error here would crash `OverlayFileSystem`.
    llvm::ErrorOr<std::string> getCurrentWorkingDirectory() const override { return ""; }
};
