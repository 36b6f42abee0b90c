; Local memory and each buffer get a class. A pointer from memory, and an atomic, get none.
; run: tag-accesses
; arguments: global global
; launch: disjoint
@tile = internal addrspace(3) global i32 undef
define void @ferrocl.kernel(ptr addrspace(1) %a, ptr addrspace(1) %b) {
  %flag = load i1, ptr addrspace(3) @tile
  %found = load ptr, ptr addrspace(1) %a
  store i32 1, ptr %found
  %generic = addrspacecast ptr addrspace(1) %b to ptr
  store i32 2, ptr %generic
  %either = select i1 %flag, ptr addrspace(1) %a, ptr addrspace(1) %b
  store i32 3, ptr addrspace(1) %either
  store atomic i32 4, ptr addrspace(1) %a monotonic, align 4
  ret void
}
