; LLVM would fold the comparison as it inlines.
; run: wrap-entry promote-variables wrap-signed inline
; arguments: global 4
define void @k(ptr addrspace(1) %out, i32 %x) {
  %next = add nsw i32 %x, 1
  %wrapped = icmp slt i32 %next, %x
  %flag = zext i1 %wrapped to i32
  store i32 %flag, ptr addrspace(1) %out
  ret void
}
