// Runs lld's ELF driver.
#include "shim.h"

#include "lld/Common/Driver.h"

LLD_HAS_DRIVER(elf)

extern "C" bool ferrocl_lld_link(const char *const *arguments, size_t argumentCount, Sink *log,
                                 bool *canRunAgain) {
    std::string text;
    llvm::raw_string_ostream stream(text);
    lld::Result result = lld::lldMain({arguments, argumentCount}, stream, stream,
                                      {{lld::Gnu, &lld::elf::link}});
    append(log, text);
    *canRunAgain = result.canRunAgain;
    return result.retCode == 0;
}
