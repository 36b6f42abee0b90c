// What LLVM's C API lacks.
#include "shim.h"

#include "llvm/AsmParser/LLParser.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Transforms/Utils/Cloning.h"

static bool succeeded(llvm::Error error, Sink *log) {
    if (!error)
        return true;
    append(log, llvm::toString(std::move(error)));
    return false;
}

// Gives null on errors, where the C API's parser ends the process if the module has debug
// information. The log has a message and then the lines that it is about. `text` ends in a NUL.
extern "C" LLVMModuleRef ferrocl_parse_and_verify(LLVMContextRef context, Bytes text, Sink *log) {
    auto module = std::make_unique<llvm::Module>("program", *llvm::unwrap(context));
    llvm::SourceMgr sources;
    sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text.text()), {});
    llvm::SMDiagnostic error;
    if (llvm::LLParser(text.text(), sources, error, module.get(), nullptr, module->getContext())
            .Run(/*UpgradeDebugInfo=*/false)) {
        append(log, (error.getMessage() + "\n" + error.getLineContents()).str());
        return nullptr;
    }
    std::string complaints;
    llvm::raw_string_ostream stream(complaints);
    if (llvm::verifyModule(*module, &stream)) {
        append(log, complaints);
        return nullptr;
    }
    return llvm::wrap(module.release());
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

// Replaces a direct call with its callee's body. False if LLVM cannot.
extern "C" bool ferrocl_inline_call(LLVMValueRef call) {
    llvm::InlineFunctionInfo info;
    return llvm::InlineFunction(*llvm::unwrap<llvm::CallBase>(call), info).isSuccess();
}

// Cuts a block before an instruction. LLVM would join the halves again, were the address not taken.
extern "C" void ferrocl_split_block(LLVMValueRef first) {
    auto *instruction = llvm::unwrap<llvm::Instruction>(first);
    llvm::BlockAddress::get(instruction->getParent()->splitBasicBlock(instruction));
}

extern "C" void ferrocl_demangle(Bytes symbol, Sink *name) {
    append(name, llvm::demangle(symbol.text()));
}

// Sets an option as `llc` takes it, until lld next resets them all. False if LLVM refuses it.
extern "C" bool ferrocl_set_option(Bytes name, Bytes value) {
    llvm::cl::Option *option = llvm::cl::getRegisteredOptions().lookup(name.text());
    return option && !option->addOccurrence(0, name.text(), value.text());
}
