/* Nothing unwinds through LLVM, whose tables for that would add 2 MB to the wheel. */
SECTIONS {
    /DISCARD/ : { *libLLVM*.a:*(.eh_frame) *libclang*.a:*(.eh_frame) *liblld*.a:*(.eh_frame) }
} INSERT AFTER .text;
