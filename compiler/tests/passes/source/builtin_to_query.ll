; run: link-builtins wrap-entry define-queries settle inline simplify structure lift clean-up
; arguments: global
; group: 16 1 1
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spir64-unknown-unknown"
declare spir_func i64 @_Z12get_local_idj(i32)
declare spir_func i64 @_Z14get_local_sizej(i32)
define spir_kernel void @k(ptr addrspace(1) %out) {
  %id = call spir_func i64 @_Z12get_local_idj(i32 0)
  %size = call spir_func i64 @_Z14get_local_sizej(i32 0)
  %at = getelementptr inbounds i64, ptr addrspace(1) %out, i64 %id
  store i64 %size, ptr addrspace(1) %at
  ret void
}
