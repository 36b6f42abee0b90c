// Linked statically, lld would bring in every target and Polly for its LTO, which never runs here.
// Their static initializers would slow each start, so these stand in for them.
#include <cstdlib>

#define ABSENT_PART(target, part)                                                                  \
    extern "C" void LLVMInitialize##target##part() {}
#define ABSENT(target)                                                                             \
    ABSENT_PART(target, TargetInfo)                                                                \
    ABSENT_PART(target, Target)                                                                    \
    ABSENT_PART(target, TargetMC)                                                                  \
    ABSENT_PART(target, AsmParser)                                                                 \
    ABSENT_PART(target, AsmPrinter)                                                                \
    ABSENT_PART(target, Disassembler)

// The build script makes this a list of `ABSENT(target)`.
ABSENT_TARGETS

// Nothing reads assembly or machine code.
ABSENT_PART(X86, AsmParser)
ABSENT_PART(X86, Disassembler)
ABSENT_PART(AArch64, AsmParser)
ABSENT_PART(AArch64, Disassembler)

void getPollyPluginInfo() { std::abort(); }
