// Runs Clang's front end on one source, up to unoptimized IR, or on just its preamble.
#include "files.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/Basic/TargetInfo.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Frontend/MultiplexConsumer.h"
#include "clang/Frontend/PrecompiledPreamble.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "clang/Sema/Sema.h"
#include "clang/Serialization/PCHContainerOperations.h"
#include "llvm/IR/Module.h"

using namespace clang;

// What a compilation starts from. `name` and `source` have a NUL after their ends.
struct Input {
    const char *const *arguments;
    size_t argumentCount;
    const char *name;
    Bytes source;
    Files *files;
};

namespace {

// Code generation picks its target hooks by architecture. The default hooks are SPIR's with plain
// pointers for images, samplers and events, and with 0 for every null.
void hideArchitecture(CompilerInstance &clang) {
    const_cast<llvm::Triple &>(clang.getTarget().getTriple()).setArch(llvm::Triple::UnknownArch);
}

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

// Clang warns of the pragma of an extension that it does not know, that needs no pragma, or that it
// expects only in a later language. This admits each of the device's just before Clang looks it up.
struct ExtensionAdmitter final : PPCallbacks {
    CompilerInstance &clang;

    explicit ExtensionAdmitter(CompilerInstance &clang) : clang(clang) {}
    void PragmaOpenCLExtension(SourceLocation, const IdentifierInfo *name, SourceLocation,
                               unsigned) override {
        if (!clang.getTarget().getSupportedOpenCLOpts().lookup(name->getName()))
            return;
        // No method lowers an extension's first version. The table is the class's only member.
        using Table = OpenCLOptions::OpenCLOptionInfoMap;
        static_assert(sizeof(OpenCLOptions) == sizeof(Table));
        auto &entry = reinterpret_cast<Table &>(clang.getSema().getOpenCLOptions())[name->getName()];
        entry.WithPragma = entry.Supported = true;
        entry.Avail = 100;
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
        hideArchitecture(clang);
        clang.getPreprocessor().addPPCallbacks(std::make_unique<ClockWatcher>(readsClock));
        clang.getPreprocessor().addPPCallbacks(std::make_unique<ExtensionAdmitter>(clang));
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

// A precompiled preamble forgets the effect of some pragmas, such as those on diagnostics.
struct PragmaWatcher final : PPCallbacks {
    const SourceManager &sources;
    bool &mayForget;

    PragmaWatcher(const SourceManager &sources, bool &mayForget)
        : sources(sources), mayForget(mayForget) {}
    void PragmaDirective(SourceLocation place, PragmaIntroducerKind) override {
        if (sources.isWrittenInBuiltinFile(place))
            return;
        const char *start = sources.getCharacterData(place);
        StringRef line(start, strcspn(start, "\n"));
        StringRef pragma = line.split("pragma").second.ltrim();
        mayForget |= !pragma.starts_with("OPENCL") && !pragma.starts_with("once") &&
                     !pragma.starts_with("unroll") && !pragma.starts_with("clang system_header");
    }
};

struct PreambleWatcher final : PreambleCallbacks, DiagnosticConsumer {
    bool isUnfit = false;

    void HandleDiagnostic(DiagnosticsEngine::Level, const Diagnostic &) override {
        isUnfit = true;
    }
    void BeforeExecute(CompilerInstance &clang) override {
        hideArchitecture(clang);
        Preprocessor &preprocessor = clang.getPreprocessor();
        preprocessor.addPPCallbacks(std::make_unique<ClockWatcher>(isUnfit));
        preprocessor.addPPCallbacks(std::make_unique<ExtensionAdmitter>(clang));
        preprocessor.addPPCallbacks(
            std::make_unique<PragmaWatcher>(clang.getSourceManager(), isUnfit));
    }
    void HandleTopLevelDecl(DeclGroupRef group) override {
        InlineBodyKeeper().HandleTopLevelDecl(group);
    }
    // The rest of the source would neither be renumbered nor go on counting.
    void AfterExecute(CompilerInstance &clang) override {
        const SourceManager &sources = clang.getSourceManager();
        isUnfit |= sources.getSLocEntry(sources.getMainFileID()).getFile().hasLineDirectives();
        isUnfit |= clang.getPreprocessor().getCounterValue() != 0;
    }
};

// Gives null on errors. The source is left as a file that is not there yet.
std::shared_ptr<CompilerInvocation> invocationOf(const Input &input, llvm::raw_ostream &log) {
    auto invocation = std::make_shared<CompilerInvocation>();
    DiagnosticOptions defaults;
    DiagnosticsEngine diagnostics(DiagnosticIDs::create(), defaults,
                                  new TextDiagnosticPrinter(log, defaults));
    if (!CompilerInvocation::CreateFromArgs(*invocation, {input.arguments, input.argumentCount},
                                            diagnostics))
        return nullptr;
    // An unknown `-W` option is an error, even beside `-w`.
    DiagnosticOptions warnings;
    warnings.Warnings = invocation->getDiagnosticOpts().Warnings;
    warnings.Warnings.insert(warnings.Warnings.begin(), "error=unknown-warning-option");
    ProcessWarningOptions(diagnostics, warnings, *llvm::vfs::getRealFileSystem());
    if (diagnostics.hasErrorOccurred())
        return nullptr;
    auto &inputs = invocation->getFrontendOpts().Inputs;
    inputs = {FrontendInputFile(input.name, inputs[0].getKind())};
    return invocation;
}

// The directives at the start of a source, as far as the last one that includes a file.
PreambleBounds boundsOf(StringRef source) {
    LangOptions language;
    language.LineComment = true;
    StringRef directives = source.take_front(Lexer::ComputePreamble(source, language).Size);
    size_t last = directives.rfind("include");
    if (last == StringRef::npos)
        return {0, true};
    return Lexer::ComputePreamble(source, language, directives.take_front(last).count('\n') + 1);
}

} // namespace

// Gives null on errors. `preamble` is null, or was made of this source's preamble.
extern "C" LLVMModuleRef ferrocl_clang_compile(LLVMContextRef context, const Input &input,
                                               const PrecompiledPreamble *preamble, Sink *log,
                                               bool *readsClock) {
    std::string text;
    llvm::raw_string_ostream stream(text);
    EmitModule action(*llvm::unwrap(context));
    if (auto invocation = invocationOf(input, stream)) {
        auto source = llvm::MemoryBuffer::getMemBuffer(input.source.text(), input.name);
        IntrusiveRefCntPtr<llvm::vfs::FileSystem> files(new RustFileSystem(input.files));
        invocation->getPreprocessorOpts().RetainRemappedFileBuffers = true;
        if (preamble)
            preamble->AddImplicitPreamble(*invocation, files, source.get());
        else
            invocation->getPreprocessorOpts().addRemappedFile(input.name, source.get());
        CompilerInstance clang(invocation);
        clang.setVirtualFileSystem(files);
        clang.createDiagnostics(new TextDiagnosticPrinter(stream, clang.getDiagnosticOpts()));
        clang.setVerboseOutputStream(stream);
        if (!clang.ExecuteAction(action))
            action.module.reset();
    }
    append(log, text);
    *readsClock = action.readsClock;
    return llvm::wrap(action.module.release());
}

extern "C" size_t ferrocl_clang_preamble_size(Bytes source) { return boundsOf(source.text()).Size; }

// Gives null for a preamble that has a diagnostic, or that would not have the effect of its text.
extern "C" PrecompiledPreamble *ferrocl_clang_precompile(const Input &input) {
    auto invocation = invocationOf(input, llvm::nulls());
    if (!invocation)
        return nullptr;
    auto files = llvm::makeIntrusiveRefCnt<RustFileSystem>(input.files);
    PreambleWatcher watcher;
    auto diagnostics = CompilerInstance::createDiagnostics(*files, invocation->getDiagnosticOpts(),
                                                           &watcher, /*ShouldOwnClient=*/false);
    auto source = llvm::MemoryBuffer::getMemBuffer(input.source.text(), input.name);
    auto built = PrecompiledPreamble::Build(
        *invocation, source.get(), boundsOf(input.source.text()), diagnostics, files,
        std::make_shared<PCHContainerOperations>(), /*StoreInMemory=*/true, "", watcher);
    if (!built || watcher.isUnfit)
        return nullptr;
    return new PrecompiledPreamble(std::move(*built));
}

extern "C" void ferrocl_clang_drop_preamble(PrecompiledPreamble *preamble) { delete preamble; }
