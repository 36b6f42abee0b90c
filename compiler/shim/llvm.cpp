// What LLVM's C API lacks.
#include "shim.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Error.h"

static bool succeeded(llvm::Error error, Sink *log) {
    if (!error)
        return true;
    append(log, llvm::toString(std::move(error)));
    return false;
}

// Reads the body of a function of a lazily loaded module.
extern "C" bool ferrocl_materialize(LLVMValueRef function, Sink *log) {
    return succeeded(llvm::unwrap<llvm::Function>(function)->materialize(), log);
}

// Makes declarations of the functions that were not read, and lets go of the bitcode.
extern "C" bool ferrocl_finish_loading(LLVMModuleRef module, Sink *log) {
    for (llvm::Function &function : *llvm::unwrap(module))
        if (function.isMaterializable())
            function.deleteBody();
    return succeeded(llvm::unwrap(module)->materializeAll(), log);
}

// Also counts as no use a constant expression that nothing uses.
extern "C" bool ferrocl_is_unused(LLVMValueRef global) {
    auto *value = llvm::unwrap<llvm::GlobalValue>(global);
    value->removeDeadConstantUsers();
    return value->use_empty();
}

extern "C" void ferrocl_demangle(Bytes symbol, Sink *name) {
    append(name, llvm::demangle(symbol.text()));
}
