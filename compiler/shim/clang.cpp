// Runs Clang's front end on one source, up to unoptimized IR.
#include "files.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/Basic/TargetInfo.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Frontend/MultiplexConsumer.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/IR/Module.h"

using namespace clang;

namespace {

// Clang emits no body for a C99 inline definition that is a kernel or is `noinline`.
struct InlineBodyKeeper final : ASTConsumer {
    bool HandleTopLevelDecl(DeclGroupRef group) override {
        for (Decl *declaration : group) {
            auto *function = dyn_cast<FunctionDecl>(declaration);
            if (!function || !function->isInlined())
                continue;
            function->dropAttr<NoInlineAttr>();
            if (function->hasAttr<DeviceKernelAttr>())
                function->setInlineSpecified(false);
        }
        return true;
    }
};

struct ClockWatcher final : PPCallbacks {
    bool &readsClock;

    explicit ClockWatcher(bool &readsClock) : readsClock(readsClock) {}
    void MacroExpands(const Token &name, const MacroDefinition &, SourceRange,
                      const MacroArgs *) override {
        const IdentifierInfo *macro = name.getIdentifierInfo();
        readsClock |= macro->isStr("__TIME__") || macro->isStr("__DATE__");
    }
};

struct EmitModule final : ASTFrontendAction {
    llvm::LLVMContext &context;
    CodeGenerator *generator = nullptr;
    std::unique_ptr<llvm::Module> module;
    bool readsClock = false;

    explicit EmitModule(llvm::LLVMContext &context) : context(context) {}

    std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &clang,
                                                   StringRef name) override {
        // Code generation picks its target hooks by architecture. The default hooks are SPIR's
        // with plain pointers for images, samplers and events, and with 0 for every null.
        const_cast<llvm::Triple &>(clang.getTarget().getTriple()).setArch(llvm::Triple::UnknownArch);
        clang.getPreprocessor().addPPCallbacks(std::make_unique<ClockWatcher>(readsClock));
        std::unique_ptr<CodeGenerator> owned = CreateLLVMCodeGen(clang, name, context);
        generator = owned.get();
        std::vector<std::unique_ptr<ASTConsumer>> consumers;
        consumers.push_back(std::make_unique<InlineBodyKeeper>());
        consumers.push_back(std::move(owned));
        return std::make_unique<MultiplexConsumer>(std::move(consumers));
    }

    void EndSourceFileAction() override {
        if (generator && !getCompilerInstance().getDiagnostics().hasErrorOccurred())
            module = generator->ReleaseModule();
    }
};

} // namespace

// Gives null on errors. `name` and `source` have a NUL after their ends.
extern "C" LLVMModuleRef ferrocl_clang_compile(LLVMContextRef context, const char *const *arguments,
                                               size_t argumentCount, const char *name, Bytes source,
                                               Files *files, Sink *log, bool *readsClock) {
    std::string text;
    llvm::raw_string_ostream stream(text);
    auto invocation = std::make_shared<CompilerInvocation>();
    DiagnosticOptions defaults;
    DiagnosticsEngine argumentDiagnostics(DiagnosticIDs::create(), defaults,
                                          new TextDiagnosticPrinter(stream, defaults));
    EmitModule action(*llvm::unwrap(context));
    if (CompilerInvocation::CreateFromArgs(*invocation, {arguments, argumentCount},
                                           argumentDiagnostics)) {
        auto &inputs = invocation->getFrontendOpts().Inputs;
        inputs = {FrontendInputFile(llvm::MemoryBufferRef(source.text(), name), inputs[0].getKind())};
        CompilerInstance clang(invocation);
        clang.setVirtualFileSystem(llvm::makeIntrusiveRefCnt<RustFileSystem>(files));
        clang.createDiagnostics(new TextDiagnosticPrinter(stream, clang.getDiagnosticOpts()));
        clang.setVerboseOutputStream(stream);
        if (!clang.ExecuteAction(action))
            action.module.reset();
    }
    append(log, text);
    *readsClock = action.readsClock;
    return llvm::wrap(action.module.release());
}
